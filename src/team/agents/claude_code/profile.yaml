binary: claude
processes: [claude]
vendor: anthropic
init: {launch: claude, model_id: opus, edit_flags: "--allowedTools='Edit(./**)'", rank: 1}
project_settings: [.claude, ":!.claude/scheduled_tasks.lock", .mcp.json]
instruction_files: [CLAUDE.md]
tested: ["2.1.288", "2.1.358"]
login: {check: [auth, status], command: claude auth login}
provider_keys: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
variables: [
  ANTHROPIC_*, CLAUDE_CODE_USE_*, CLAUDE_CODE_SKIP_*_AUTH, CLAUDE_CODE_CLIENT_CERT,
  CLAUDE_CODE_API_KEY_HELPER_TTL_MS, CLAUDE_CODE_CUSTOM_OAUTH_URL, CLAUDE_CODE_CERT_STORE,
  AWS_PROFILE, AWS_REGION, AWS_DEFAULT_REGION, AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE,
  AWS_ROLE_ARN, AWS_CA_BUNDLE, AWS_ENDPOINT_URL*,
  GOOGLE_CLOUD_PROJECT*, GOOGLE_CLOUD_LOCATION, GOOGLE_CLOUD_QUOTA_PROJECT, CLOUDSDK_CONFIG,
  GCLOUD_PROJECT, CLOUD_ML_REGION, VERTEX_REGION_*, AZURE_TENANT_ID, AZURE_CLIENT_ID,
  CLAUDE_CODE_DISABLE_*, CLAUDE_CODE_ENABLE_*, CLAUDE_CODE_MAX_*, CLAUDE_CODE_SUBAGENT_MODEL,
  CLAUDE_CODE_EFFORT_LEVEL, CLAUDE_CODE_SHELL, CLAUDE_CODE_SHELL_PREFIX, CLAUDE_CODE_TMPDIR,
  CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, CLAUDE_CODE_PROXY_RESOLVES_HOSTS, CLAUDE_AUTOCOMPACT_*,
  DISABLE_*, ENABLE_TOOL_SEARCH, USE_BUILTIN_RIPGREP, API_TIMEOUT_MS, BASH_*_TIMEOUT_MS,
  BASH_MAX_OUTPUT_LENGTH, MAX_THINKING_TOKENS, MAX_MCP_OUTPUT_TOKENS, MCP_*TIMEOUT, OTEL_*]
config_folder: [CLAUDE_CONFIG_DIR, ~/.claude]
lost_conversation: [No conversation found]
lobby_files: [.claude/scheduled_tasks.lock, .claude/settings.local.json]
enter_pause: 0
long_enter_pause: 0

launch:
  # Left, in an empty box, would move the conversation into a daemon that all of a user's copies share.
  always: {variables: {CLAUDE_CODE_DISABLE_AGENT_VIEW: "1"}}
  unattended: {arguments: [--dangerously-skip-permissions]}
  rules: {arguments: [--append-system-prompt, "{rules}"]}
  folder: {arguments: ["--add-dir={folder}"]}
  fresh: {arguments: [--session-id, "{conversation}"]}
  # Without the second flag, a resumed conversation keeps its old rules.
  resume: {arguments: [--resume, "{conversation}", --system-prompt-snapshot, "off"]}
  rules_message: {arguments: ["--allowedTools=Read(/{rules_file})"]}
  headless: {arguments: [--print]}

integration:
  # An organisation's managed settings can forbid either flag.
  tools:
    arguments: ["--mcp-config={scratch}/mcp.json", --allowedTools=mcp__team]
    refused_with: [when an enterprise MCP config is present, (disableSideloadFlags)]
    gives: team's MCP tools, so it runs `team` in its shell
  hooks:
    arguments: ["--plugin-dir={scratch}/plugin"]
    refused_with: [(disableSideloadFlags)]
    gives: team's hooks, so its answers are read from its screen
  status_line: {arguments: ["--settings={scratch}/settings.json"]}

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
  places: {below: "{model}", above: '^ ?[▝▐][▛▜█▀▌▘]+ +{model}'}

# These show only with a status line that prints them.
quota:
  - {account: anthropic, window: session, match: '\bL: (\d+)%(?: \((\w+)\))?', used: "{1}", resets: "{2}"}
  - {account: anthropic, window: weekly, match: '\bW: (\d+)%(?: \((\w+)\))?', used: "{1}", resets: "{2}"}

# The row that says how long a turn took belongs to the reply above it.
entry: '^(?!✻ \S+ for \d)\S'
decoration: ['^●(?= )', '^✻ \S+ for \d[\s\S]*']
failed_turn: '\A(?:∷\s+(?:API Error|Operation stopped by hook)|(?:●|❯[^⎿]*⎿)\s+API Error: )'

# Only for a subagent's request, once its hook has made way for a person at the pane.
answering:
  only_if_told: true
  allow: "1"
  margin: '^ (?:│ )?'
  dialogs:
    Bash: '^─+\n Bash command.*\n(?:.*\n)*?╌+\n(?P<command>(?:.*\n)+?)╌+\n(?:(?: .*)?\n)*? [❯ ] 1\. Yes\n(?:(?: .*)?\n)+ .*tab to amend.*\Z'

box:
  frame: '^(?:─+(?: .* ─+)?\n❯|─+ ↑ .*\n)(?P<input>.*(?:\n(?:  .*)?)*?)\n─+(?: ↓ .*)?(?=(?:\n(?: .*)?)*\Z)'
  placeholder: 'Try ".*'
  chip: '\[Pasted text #\d+(?: \+)?(?P<breaks>\d*)(?: lines?)?\]'
  counts_blank_lines: true
  attachment: '\.(?i:png|jpe?g|gif|webp)[''"]?(?!\S)'
  stash: 'draft stashed\Z'
  scrolled: '\A─+ ↑ \d+ more'
  has_cursor: true
  has_vi_mode: true

with_box:
  agents-view-title: {reads: menu, title: '\bclaude agents$'}
  agents-view: {reads: menu, input: '\Adescribe a task for a new', below: 'enter to'}
  question-over-box: {reads: question, latest: '\A─+\n +Ask ·|^ +\d\. Type something[\s\S]*^ +Send or clear your(?![\s\S]*^✻)'}
  permission-over-box: {reads: permission, latest: '\A[─╌][\s\S]* 1\. Yes'}
  permission-over-draft: {reads: permission, latest: '^ +Send or clear your(?![\s\S]*^✻)'}
  limit-under-box: {reads: limit, below: 'Usage limit reached'}
  retrying: {reads: limit, latest: '\A[·✢✳✶✻✽*]\s+(?:API error|\d{3} |.*· [Rr]etrying)'}
  interrupt-hint: {reads: working, below: 'esc to int|· e(?:s|sc|sc |sc t|sc to|sc to i?n?)?…'}
  spinner: {reads: working, latest: '\A[·✢✳✶✻✽*] .*…'}
  spinner-title: {reads: working, title: '^[⠀-⣿◐◑]'}
  # A draft, vim's insert mode, a status line or a narrow pane can hide every other sign of a turn.
  grey-prompt: {reads: working, prompt: grey}
  limit-ended-turn:
    reads: limit
    latest: |-
      (?x) \A (?:[●∷]|❯[^⎿]*⎿) \s+ (?:
        API\ Error: \s+ (?:Request\s+rejected | 429 | Rate\s+limit | Server\s+is\s+temporarily\s+limiting)
        | (?:Usage\ limit\s+reached | You.ve\ (?:hit|reached)\s+your | You.re\ out\ of | Your\ org\w*\s+is\s+out\s+of) [^.]* · )
  logged-out: {reads: login, latest: '\A(?:[●∷]|❯[^⎿]*⎿)\s+(?:[^\n]*·\s+)?Please\s+run\s+/login'}
  second-ctrl-c: {reads: exit-question, below: '(?i)ctrl.[cd] again to exit'}
  shortcuts: {reads: menu, below: '\A +! for\b.* {2}\S'}
  # In a theme that has no grey, and with the hints hidden, a reply must be seen to have ended.
  unfinished-reply:
    reads: working
    prompt: other|colourless
    below: '\A(?![\s\S]*\? for)'
    latest: '\A(?!● Background\s+shell\s+command)[●\s](?![\s\S]*(?:^✻ |Interrupted|Claude Code v\d))'
  first-frame: {reads: starting, title: '^Claude Code$', below: '\A[^·]*\Z'}
  strange-hint: {reads: unknown, below: '(?i)esc to (?:cancel|close)|enter to (?:confirm|select)|↑/↓'}
  # Its own footer is indented by two.
  strange-footer: {reads: unknown, below: '\A \S.* · '}

without_box:
  shell-mode: {reads: unsent, screen: '^─.*\n!.*(?:\n(?:  .*)?)*\n─+(?:\n .*)*\Z'}
  goodbye: {reads: exited, screen: '^Resume this session with:\n(?:.*\n){0,4}.*\Z'}
  trust: {reads: trust, latest: '\A(?![●✻∷▔╌])[\s\S]*^[ ❯\d.]*Yes, (?:I trust this (?:folder|repository)|proceed$|add (?:it|them)$)'}
  exit-question: {reads: exit-question, latest: '^[ ❯]+1\. Exit and stop tasks'}
  keep-worktree: {reads: exit-question, latest: '^[ ❯]+\d\. Keep worktree'}
  sign-in: {reads: login, latest: 'Select login method|Paste code here|Browser didn.t open'}
  api-key: {reads: notice, latest: 'Do you want to use this API'}
  project-servers: {reads: trust, latest: '(?i)^ +(?:\d+ )?new\s+MCP\s+servers?\s+found', footer: '(?i)esc to reject'}
  external-imports: {reads: trust, latest: '^[ ❯\d.]+Yes, allow external imports'}
  settings-error: {reads: notice, latest: '^[ ❯\d.]+Continue without these settings'}
  auto-mode: {reads: notice, latest: '^ +(?:Make auto mode your|Use auto mode instead|Set up auto mode|Auto mode can learn|Switch to bypass permissions)'}
  offer: {reads: notice, footer: '(?i)esc to (?:decline|reject|disable)'}
  bypass-warning: {reads: notice, latest: '^[ ❯\d.]+Yes, I accept'}
  theme: {reads: notice, screen: 'Choose the text style|Syntax theme:|ctrl\+t to disable', footer: '(?i)\A(?!.*esc to)'}
  security-notes: {reads: notice, footer: 'Press Enter to continue'}
  amend-hint: {reads: permission, footer: '(?i)tab to amend'}
  question: {reads: question, latest: '\A─+\n+ +Ask ·'}
  question-choices: {reads: question, screen: '^[ ❯]+\d\. (?:Type something|Chat about this|Submit answers)'}
  question-hint: {reads: question, footer: '(?i)^enter to select ·|to navigate · enter to (?:select|submit) ·', latest: '\A(?!▔)'}
  permission: {reads: permission, latest: '(?:Do you want|Would you like) to [\s\S]*^[ ❯]+1\. Yes'}
  panel: {reads: menu, latest: '\A▔'}
  menu-hint: {reads: menu, footer: '(?i)esc(?:/\S+)? to (?:cancel|close|exit|go back|clear)|Showing detailed|⌕ Filter history'}
  banner: {reads: starting, screen: 'Claude Code v\d.*(?:\n.*){0,2}\Z'}
