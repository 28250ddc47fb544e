binary: gemini
processes: [gemini]
vendor: google
init: {launch: gemini, rank: 3}
project_settings: [.gemini]
instruction_files: [GEMINI.md]
tested: ["0.72.0", "0.72.0"]
login: {command: gemini}
provider_keys: [GEMINI_API_KEY, GOOGLE_API_KEY]
variables: [
  GEMINI_MODEL, GEMINI_SANDBOX*, GEMINI_SYSTEM_MD, GEMINI_TELEMETRY_*, GEMINI_DEFAULT_AUTH_TYPE,
  GEMINI_CLI_*_PATH, GEMINI_CLI_TRUST_WORKSPACE, GEMINI_CLI_USE_COMPUTE_ADC,
  GEMINI_API_KEY_AUTH_MECHANISM, GOOGLE_GENAI_*, GOOGLE_GEMINI_BASE_URL, GOOGLE_VERTEX_BASE_URL,
  GOOGLE_CLOUD_PROJECT*, GOOGLE_CLOUD_LOCATION, GOOGLE_CLOUD_QUOTA_PROJECT, CLOUDSDK_CONFIG,
  CODE_ASSIST_ENDPOINT, OTLP_GOOGLE_CLOUD_PROJECT, SEATBELT_PROFILE]
config_folder: [GEMINI_CLI_HOME, "~"]
lost_conversation: [Error resuming session]
megabytes: 400
# Each start deletes the folder's chats that have had no prompt, even a running copy's.
starts_alone: true
exit_command: /quit
# Enter is a line break until it has redrawn twice after a paste, and it draws its box while it is
# still loading. A busy machine stretches both.
settle: 1
enter_pause: 1
long_enter_pause: 1.5

launch:
  unattended: {arguments: [--yolo], yields_to: {--yolo: [--approval-mode]}}
  folder: {arguments: [--include-directories, "{folder}"]}
  fresh: {arguments: [--session-id, "{conversation}"]}
  resume: {arguments: [--resume, "{conversation}"]}
  headless: {arguments: [--prompt, ""]}

integration:
  policy: {arguments: ["--policy={policies}"]}

models:
  flags: [--model, -m]
  ids: &families
    Gemini Pro: gemini-{version}-pro
    Gemini Flash Lite: gemini-{version}-flash-lite
    Gemini Flash: gemini-{version}-flash
  id_suffix: (?:-preview)?
  shown: *families

entry: '^ ?[╭✦>✕ℹ]'
# The mark of a reply, and the edges of a message in true colour.
decoration: ['^✦(?= )', '^[▀▄]+$']
failed_turn: '\A ?(?:✕ |ℹ This request failed)'

answering:
  allow: "1"
  margin: '^│ (?:[╭╰]─+[╮╯]|│ )?|(?: *│)? *│$'
  cut: '\d+ (?:lines? )?hidden|(?i:ctrl\+o to show more)'
  outcome: '^(?:[│ ] (?P<allowed>[✓⊶⊷x]) +\S.*|ℹ Request cancelled\.)'
  dialogs:
    Shell: '^╭─+╮\n│ \? Shell .*\n(?:│.*\n)*?│ ╭─+╮ │\n(?P<command>(?:│ │.*\n)+)│ ╰─+╯ │\n(?:│.*\n)*│ [● ] 1\. Allow once.*\n(?:│.*\n)+╰─+╯\Z'
    tool: '^╭─+╮\n│ \? (?P<tool>\w+) +(?P<command>.*\n(?:│.*\n)*)│ [● ] 1\. Allow once.*\n(?:│.*\n)+╰─+╯\Z'
    question: '^╭─+╮\n│ Answer Questions +│\n│ +│\n(?P<command>(?:│ [^←\s].*\n)+)│ +│\n(?P<choices>(?:│ [● ] (?:\d\.  [^\[]| {4}).*\n)+)│   \d\.  Enter a custom.*\n(?:│.*\n)+╰─+╯\Z'

box:
  # A rule, the mode, then the box, which has edges only in true colour. 8 rows lose the rule.
  frame: '(?:^(?: {2,}\? for shortcuts\n)?─+\n|\A(?:.*\n)?(?= (?:Shift\+Tab to|auto-accept edits|plan Shift|YOLO) ))(?:(?: .*)?\n){0,6}?(?:[▄─]+\n)? [>*](?P<input>.*(?:\n(?:   .*)?)*)(?:\n[▀─]*(?=(?:\n(?: .*)?)+\Z)|(?:\n[▀─]+)?\Z)'
  placeholder: 'Type your message or @path/to/file|Press .(?:i|Esc). for [A-Z]+ mode\.'
  chip: '\[Pasted Text: (?:(?P<lines>\d+) lines|(?P<chars>\d+) chars)\]'
  folded_chars: 501
  folded_lines: 6
  has_cursor: true
  parks_cursor: true

background_rules: [spinner-title]

# Where a status row is too long, `? for shortcuts` is drawn over its spinner.
with_box:
  trust-over-box: {reads: trust, latest: '\A ?╭[\s\S]*│ Do you trust[\s\S]*│ ● \d\. '}
  retrying: {reads: limit, above: '^(?: [⠀-⣿] |\? for shortcuts)(?:Rate limit|Trying to reach|.*Retrying in).*(?:\n.+)*\Z'}
  # The title can stay behind when a turn ends. A reply over an empty status row has ended.
  spinner-title:
    reads: working
    title: '^[✦⏲]'
    screen: '\A(?![\s\S]*^✦ .*(?:\n(?:  .*)?)*?\n\n\n(?: {2,}\? for shortcuts)?\n─+\n(?:(?: .*|[▄▀]*)\n)*.*\Z)'
  spinner: {reads: working, above: '^(?: [⠀-⣿] |\? for shortcuts.).*(?:\n.+)*\Z'}
  action-title: {reads: unknown, title: '^✋'}
  second-ctrl-c: {reads: exit-question, above: '^ Press Ctrl\+[CD] again.*(?:\n+ .*)?\Z'}
  shortcuts: {reads: menu, above: '^ (?:Shortcuts See|Ctrl\+G open).*(?:\n .*)*(?:\n\n.*)?\Z'}

without_box:
  shell-mode: {reads: unsent, screen: '^ ! .*(?:\n(?: .*|[▀─]*))*\Z'}
  goodbye: {reads: exited, latest: 'Agent powering down|To resume this session'}
  trust: {reads: trust, latest: '│ [● ] 1\. Trust folder|│ Do you trust'}
  sign-in: {reads: login, latest: 'Sign in with Google|Terms of Services and|Enter Gemini API Key|clear stored'}
  browser: {reads: login, screen: '^ℹ Waiting for authentication\.+\n+╭─+╮\n(?:│.*\n)*│ . Waiting for auth.*\n(?:│.*\n)*╰─+╯\Z'}
  code: {reads: login, screen: '^Enter the authorization code:.*\Z'}
  # Without that line above it, it passes by itself, at each start with a saved Google login.
  signing-in: {reads: starting, latest: '│ . Waiting for auth'}
  limit: {reads: limit, latest: '│ Usage limit reached|│ [● ] \d\. Keep trying'}
  question: {reads: question, latest: '│ Answer Questions|│ Enter to (?:select|submit) ·'}
  permission: {reads: permission, latest: '│ [● ] 1\. Allow once|│ (?:Allow execution of|Apply this change\?)'}
  permission-title: {reads: permission, title: '^✋'}
  history-search: {reads: menu, screen: '^ \(r:\) .*(?:\n(?: .*|[▀─]*))*\Z'}
  sessions: {reads: menu, latest: '^ +Index │ Msgs|^ Chat Sessions'}
  dialog: {reads: menu, latest: '(?i)esc to (?:close|cancel)|Use Enter to select', screen: '╯\Z'}
  banner: {reads: starting, screen: '^ .*Gemini CLI v\d[^│─>$]*\Z'}
