binary: copilot
processes: [copilot]
vendor: github
init: {launch: copilot}
project_settings: [.github/hooks, .github/copilot, .github/extensions, .github/mcp.json, .github/lsp.json,
  .mcp.json, .claude]
tested: ["1.0.102", "1.0.102"]
login: {command: copilot login}
provider_keys: [COPILOT_GITHUB_TOKEN, COPILOT_PROVIDER_API_KEY, COPILOT_PROVIDER_BEARER_TOKEN]
# Not COPILOT_ALLOW_ALL, which also skips the question of trust.
variables: [
  COPILOT_PROVIDER_*, COPILOT_PROVIDER_API_KEY_COMMAND, COPILOT_MODEL, COPILOT_AUTO_*,
  COPILOT_OFFLINE, COPILOT_GH_HOST, COPILOT_CUSTOM_INSTRUCTIONS_DIRS, COPILOT_EDITOR,
  COPILOT_CACHE_HOME, COPILOT_OTEL_*, OTEL_*, USE_BUILTIN_RIPGREP, USE_TGREP*, PLAIN_DIFF]
config_folder: [COPILOT_HOME, ~/.copilot]
lost_conversation: ["No session, task, or name matched"]
megabytes: 400

launch:
  unattended: {arguments: [--allow-all], yields_to: {--allow-all: [--yolo]}}
  folder: {arguments: ["--add-dir={folder}"]}
  fresh: {arguments: ["--session-id={conversation}"]}
  resume: {arguments: ["--resume={conversation}"]}
  # It has no flag for them, and finds them by `instructions`, below.
  rules: {}
  headless: {arguments: [--silent]}

integration:
  instructions: {variables: {COPILOT_CUSTOM_INSTRUCTIONS_DIRS: "{scratch}/instructions"}}
  tools: {arguments: ["--additional-mcp-config=@{scratch}/mcp.json", --allow-tool=team]}
  hooks: {arguments: ["--plugin-dir={scratch}/plugin"]}

models:
  ids:
    Claude Opus: claude-opus-{version}
    Claude Sonnet: claude-sonnet-{version}
    Claude Haiku: claude-haiku-{version}
    Claude Fable: claude-fable-{version}
  id_suffix: (?:-fast)?

entry: '^ {1,2}[❯●✗!$○] '
decoration: ['^ *●(?= )', ' +┃$', '^ *[▀▄]+$', '^ *[~/].*\Z']

answering:
  allow: "1"
  margin: '^│ │ | *│ │$'
  cut: '\d+ (?:more )?lines?|[█┃] ?│|…  *│ │$'
  outcome: '^ ✗ .*Operation aborted by user'
  dialogs:
    Shell: '^╭─+╮\n(?:│.*\n)*?│ ╭─+╮ │\n(?P<command>(?:│ │.*\n)+)│ ╰─+╯ │\n(?:│.*\n)*?│ Do you want to run this command\?.*\n│ +│\n│ [❯ ] 1\. Yes +│\n(?:│.*\n)+╰─+╯\Z'

box:
  # Two rules and `❯`; or, where the terminal tells its colours, a bar between two edges.
  frame: '^(?:─+\n❯|╻▄+\n┃)(?P<input>.*(?:\n(?:[ ┃](?: .*)?)?)*?)\n(?:─+|╹▀+)(?=(?:\n \S.*(?:\n(?: .*)?)*)?\Z)'
  margin: '^┃'
  # Its scroll bar, and the hint after `/exit`.
  noise: '(?:(?<= )(?:\x1b\[[0-9;]*m)*┃|\[print\])(?=(?:\x1b\[[0-9;]*m| )*$)'
  chip: '\[Paste #\d+ - (?P<lines>\d+) lines\]'
  counts_blank_lines: true
  has_cursor: true
  has_end_key: true

with_box:
  spinner: {reads: working, below: '\A [○◎◉●] |esc (?:esc|again to) (?:interrupt|edit)'}
  second-ctrl-c: {reads: exit-question, below: 'ctrl\+[cd] again to exit'}
  help: {reads: menu, below: '\A any key close'}
  picker: {reads: menu, below: '(?i)esc to (?:cancel|close)|↑/↓'}
  shell-mode-hint: {reads: unsent, below: '(?:\A|·) Shell\b'}
  signed-out: {reads: login, above: '^Please use /login'}
  limit-ended-turn: {reads: limit, latest: '\A ✗ (?:429 |[\s\S]*(?i:rate\s+limit|quota))'}

without_box:
  shell-mode: {reads: unsent, screen: '^─+\n!.*(?:\n(?:  .*)?)*\n─+(?:\n .*)*\Z'}
  goodbye: {reads: exited, screen: 'Resume +copilot --resume=(?:.*\n){1,4}.*\Z'}
  trust: {reads: trust, screen: '^│ (?:Confirm folder trust|Do you trust the files|[❯ ] 2\. Yes, and remember this folder)'}
  permission: {reads: permission, screen: '^│ [❯ ] 1\. Yes[\s\S]*╯\Z'}
  question: {reads: question, screen: '^─+\n Copilot needs information|^ .*ctrl\+d decline[^─]*─+\Z'}
  sidebar: {reads: menu, screen: '^.+│─+\n.+│❯'}
  menu: {reads: menu, screen: '(?i)\besc\s+(?:to\s+)?(?:cancel|close|back).*(?:\n.*){0,2}\Z'}
  banner: {reads: starting, title: 'GitHub Copilot$', screen: '\A(?![\s\S]*^[─╻╭])'}
