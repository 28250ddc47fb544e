binary: pi
processes: [pi]
vendor: pi
init: {launch: pi}
project_settings: [.pi]
tested: ["1.11.0", "1.11.0"]
login: {command: pi}
provider_keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY]
variables: [
  PI_CODING_AGENT_SESSION_DIR, PI_PACKAGE_DIR, PI_OFFLINE, PI_SKIP_VERSION_CHECK, PI_TELEMETRY,
  PI_CACHE_RETENTION, PI_CODEMODE_*, PI_SHARE_VIEWER_URL, PI_RADIUS_GATEWAY, AZURE_OPENAI_*,
  CLOUDFLARE_ACCOUNT_ID, CLOUDFLARE_GATEWAY_ID, ANTHROPIC_*_ID,
  AWS_PROFILE, AWS_REGION, AWS_DEFAULT_REGION, AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE,
  AWS_ROLE_ARN, AWS_CA_BUNDLE, AWS_ENDPOINT_URL*,
  GOOGLE_CLOUD_PROJECT*, GOOGLE_CLOUD_LOCATION, GOOGLE_CLOUD_QUOTA_PROJECT, CLOUDSDK_CONFIG]
config_folder: [PI_CODING_AGENT_DIR, ~/.pi/agent]
lost_conversation: [No session found]
asks_permission: false
exit_command: /quit
enter_pause: 0
long_enter_pause: 0

launch:
  fresh: {arguments: [--session-id, "{conversation}"]}
  # `--session-id` would start afresh, without a word, if the conversation is gone.
  resume: {arguments: [--session, "{conversation}"]}
  # The extension gives them. `--append-system-prompt` would hide the user's APPEND_SYSTEM.md.
  rules: {}
  headless: {arguments: [--print]}

integration:
  extension: {arguments: [--extension, "{scratch}/team.js"]}

models:
  ids:
    Claude Opus: (?:\S+/)?claude-opus-{version}
    Claude Sonnet: (?:\S+/)?claude-sonnet-{version}
    Claude Haiku: (?:\S+/)?claude-haiku-{version}
  id_suffix: '(?:-\d{8})?(?::\w+)?'

box:
  # The last two rules, with no sign before the input. A typed rule is never as wide as they are.
  frame: '^(?:(?P<rule>─+)|─+ \S.*)\n(?P<input>(?:(?!(?P=rule)$|─+ [↑⠀-⣿]).*\n)*.*)\n(?:(?(rule)(?P=rule)|─+)|─+ ↓ .*)(?=(?:\n(?!─|To resume this).*)+(?<![$#])(?<!\D%)\Z)'
  gap: 0
  chip: '\[paste #\d+ (?:\+(?P<lines>\d+) lines|(?P<chars>\d+) chars)\]'
  counts_blank_lines: true
  scrolled: '\A─+ ↑ \d+ more'
  has_cursor: true

# Its dialogs stand between the same two rules, and start with a blank row.
with_box:
  trust-in-box: {reads: trust, input: '\A\nTrust project folder\?'}
  sign-in: {reads: login, input: '\A\n(?:Select authentication method|Select provider to|Log ?in to )'}
  extension-dialog: {reads: question, input: '(?i)\A\n[\s\S]*\benter\s+(?:select|submit)\s[\s\S]*cancel'}
  selector: {reads: menu, input: '(?i)\A\n[\s\S]*(?:^>|\besc\S*\s+to\s+(?:cancel|close))'}
  retrying: {reads: limit, screen: '^── [⠀-⣿] Retrying'}
  spinner: {reads: working, screen: '^── [⠀-⣿]'}
  no-model: {reads: login, below: '^0\.0%/0 .* unknown$'}
  limit-ended-turn: {reads: limit, above: '^ Error: 429.*(?:\n .+)*\n\n Error: Retry failed.*(?:\n .+)*\Z'}

without_box:
  goodbye: {reads: exited, screen: '^To resume this session:\n(?:.*\n){0,3}.*\Z'}
  trust: {reads: trust, screen: '^ [→ ] Do not trust[\s\S]*^─+\Z'}
