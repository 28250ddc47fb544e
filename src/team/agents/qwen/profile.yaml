binary: qwen
processes: [qwen]
vendor: alibaba
init: {launch: qwen}
project_settings: [.qwen, .mcp.json]
tested: ["0.24.4", "0.24.4"]
login: {command: qwen}
provider_keys: [OPENAI_API_KEY, DASHSCOPE_API_KEY, BAILIAN_CODING_PLAN_API_KEY, BAILIAN_TOKEN_PLAN_API_KEY]
variables: [
  QWEN_MODEL, QWEN_RUNTIME_DIR, QWEN_DEFAULT_AUTH_TYPE, QWEN_SANDBOX*, QWEN_SYSTEM_MD,
  QWEN_TELEMETRY_*, QWEN_USAGE_STATISTICS_ENABLED, QWEN_DISABLE*, QWEN_STREAM_*,
  QWEN_CODE_SYSTEM_*_PATH, QWEN_CODE_TRUSTED_FOLDERS_PATH, QWEN_CODE_MAX_*, QWEN_CODE_API_TIMEOUT_MS,
  QWEN_CODE_UNATTENDED_RETRY, OPENAI_BASE_URL, OPENAI_MODEL, ANTHROPIC_BASE_URL, ANTHROPIC_MODEL,
  GEMINI_MODEL, GOOGLE_MODEL, GOOGLE_CLOUD_PROJECT*, GOOGLE_CLOUD_LOCATION, CLOUDSDK_CONFIG,
  SEATBELT_PROFILE]
config_folder: [QWEN_HOME, ~/.qwen]
lost_conversation: [No saved session found]
megabytes: 400
exit_command: /quit
settle: 0.5
# It takes an Enter that comes within half a second of a paste for part of that paste.
enter_pause: 0.6
long_enter_pause: 0.6

launch:
  unattended: {arguments: [--yolo], yields_to: {--yolo: [--approval-mode, -y]}}
  rules: {arguments: [--append-system-prompt, "{rules}"]}
  folder: {arguments: ["--include-directories={folder}"]}
  fresh: {arguments: [--session-id, "{conversation}"]}
  resume: {arguments: [--resume, "{conversation}"]}
  headless: {arguments: [--output-format=text]}

integration:
  settings: {variables: {QWEN_CODE_SYSTEM_DEFAULTS_PATH: "{scratch}/defaults.json"}}

models:
  flags: [--model, -m]
  ids: &families
    Qwen Coder Plus: qwen{version}-coder-plus
    Qwen Coder Next: qwen{version}-coder-next
    Qwen Plus: qwen{version}-plus
    Qwen Max: qwen{version}-max
  id_suffix: '(?:-preview|-\d{4}-\d\d-\d\d)?'
  shown: *families

entry: '^  [>◆✕●?△] ?'
decoration: ['^ *◆\ufe0e?(?= )', ' +[█│]$']

answering:
  allow: "1"
  margin: '^ {3,5}| *[█│]$'
  cut: '\d+ lines? hidden'
  outcome: '^  (?:(?P<allowed>[✓✗⊶⊷x])|-) +[A-Z].*'
  dialogs:
    Shell: '^  \? Shell .*\n(?:.*\n)*? *[█│]?\n(?P<command>(?:(?: {5}.*)?\n)+?)   Allow execution of.*\n(?:(?:   .*)?\n)*?   [› ] 1\. Yes, allow once.*\n(?:(?:   .*)?\n)+  . Waiting for user.*\Z'
    question: '^  \? AskUserQuestion Ask user 1 question.*\n(?P<command>(?:(?:   .*)?\n)+?)(?P<choices>   [❯ ] 1\. .*\n(?:   .*\n)*) {5}\d\. Type something.*\n(?:(?:   .*)?\n)+  . Waiting for user.*\Z'

box:
  frame: '^─+(?: .* ─+)?\n[>*](?P<input>.*(?:\n(?:  .*)?)*?)\n─+(?=(?:\n(?: .*)?)*\Z)'
  # Its scroll bar, and the mark that it keeps after the cursor.
  noise: '[█│](?=(?:\x1b\[[0-9;]*m| )*$)|\u200b'
  placeholder: 'Type your message or @path/to/file'
  chip: '\[Pasted Content (?P<chars>\d+) chars\](?: #\d+)?'
  counts_blank_lines: true
  has_cursor: true
  parks_cursor: true

with_box:
  retrying: {reads: limit, latest: '^  ↻ .*Retrying in'}
  spinner-title: {reads: working, title: '^[◐◑]'}
  spinner: {reads: working, screen: 'esc\s+to\s+cancel\)\n─'}
  steering-hint: {reads: working, below: '^  Enter to steer'}
  waiting-title: {reads: unknown, title: '^✳'}
  second-ctrl-c: {reads: exit-question, below: 'Press Ctrl\+[CD] again'}
  shortcuts: {reads: menu, below: '\A  ! for shell'}
  limit-ended-turn: {reads: limit, latest: '\A  ✕ \[API Error: (?:429|[^\]]*(?i:quota|rate\s+limit))'}

without_box:
  shell-mode: {reads: unsent, screen: '^─+\n!.*(?:\n(?:  .*)?)*\n─+(?:\n .*)*\Z'}
  goodbye: {reads: exited, screen: '^To continue this session, run\n(?:.*\n){0,3}.*\Z'}
  trust: {reads: trust, latest: '│ [› ] 1\. Trust folder|│ Do you trust'}
  sign-in: {reads: login, screen: '^  │ (?:Connect a Provider|Terms of Services and)'}
  question: {reads: question, latest: '\A  \? AskUserQuestion|^ +\d\. Type something', footer: 'Waiting for user'}
  permission: {reads: permission, footer: 'Waiting for user'}
  permission-title: {reads: permission, title: '^✳'}
  dialog: {reads: menu, screen: '(?i)^  │ .*\besc\b[\s\S]*[─╯┘]\Z'}
  initializing: {reads: starting, footer: 'Initializing\.\.\.\Z'}
