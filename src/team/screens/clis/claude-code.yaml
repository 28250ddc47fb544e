binary: claude
processes: [claude]
vendor: anthropic
init: {model: Claude Opus, launch: claude}
tested: ["2.1.288", "2.1.358"]
login: {check: [auth, status], command: claude auth login}
provider_keys: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
lobby_files: [.claude/scheduled_tasks.lock, .claude/settings.local.json]
clear_keys: [ctrl+c]
enter_pause: 0
long_enter_pause: 0

launch:
  unattended: {arguments: [--dangerously-skip-permissions]}
  rules: {arguments: [--append-system-prompt, "{rules}"]}
  folder: {arguments: ["--add-dir={folder}"]}
  fresh: {arguments: [--session-id, "{conversation}"]}
  # Without the second flag, a resumed conversation keeps its old rules.
  resume: {arguments: [--resume, "{conversation}", --system-prompt-snapshot, "off"]}
  headless: {arguments: [--print]}

models:
  ids:
    Claude Opus: claude-opus-{version}
    Claude Sonnet: claude-sonnet-{version}
    Claude Haiku: claude-haiku-{version}
    Claude Fable: claude-fable-{version}
  id_suffix: '(?:-\d{8})?(?:\[1m\])?'
  shown:
    Claude Opus: Opus {version}
    Claude Sonnet: Sonnet {version}
    Claude Haiku: Haiku {version}
    Claude Fable: Fable {version}
  places: {below: "{model}", above: '^ ?▝▜█+▀ +{model}'}

# These show only with a status line that prints them.
quota:
  - {account: anthropic, window: session, match: '\bL: (\d+)%(?: \((\w+)\))?', used: "{1}", resets: "{2}"}
  - {account: anthropic, window: weekly, match: '\bW: (\d+)%(?: \((\w+)\))?', used: "{1}", resets: "{2}"}

box:
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
