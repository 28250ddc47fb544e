binary: codex
processes: [codex]
vendor: openai
init: {launch: codex, model_id: gpt-6-sol, rank: 2}
project_settings: [.codex]
instruction_files: [AGENTS.md]
tested: ["0.157.0", "0.177.4"]
login:
  check: [login, status]
  command: codex login
  other_provider: '^[^#\n]*(?:\bmodel_provider *= *["'']*(?!openai["''\s]|openai$)\w|--oss\b)'
  settings: "*config.toml"
provider_keys: [OPENAI_API_KEY, CODEX_API_KEY]
variables: [
  OPENAI_BASE_URL, OPENAI_ORGANIZATION, OPENAI_PROJECT, OPENAI_FEDERATION_RULE_ID,
  CODEX_OSS_*, CODEX_SQLITE_HOME, CODEX_CA_CERTIFICATE, CODEX_TUI_DISABLE_*,
  AWS_PROFILE, AWS_REGION, AWS_DEFAULT_REGION, AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE,
  AWS_ROLE_ARN, AWS_CA_BUNDLE, AWS_ENDPOINT_URL*]
lobby_files: [.agents/, .aws/, .codex/, .git/]
megabytes: 230
headless_needs_git: true
config_folder: [CODEX_HOME, ~/.codex]
resumes_old_rules: true
lost_conversation: [No saved session found, no rollout found]
enter_pause: 0
long_enter_pause: 0

launch:
  # Otherwise all seats share one background process, and the first seat's environment.
  always: {arguments: [--no-daemon], yields_to: {--no-daemon: [--no-daemon]}}
  unattended:
    arguments: [-a, never, -s, danger-full-access, --no-alt-screen]
    # It exits on a flag that is given twice, or that contradicts another.
    yields_to:
      -a: [-a, --ask-for-approval, --approve-for-me, --yolo, --dangerously-bypass-approvals-and-sandbox]
      -s: [-s, --sandbox, --approve-for-me, --yolo, --dangerously-bypass-approvals-and-sandbox]
      --no-alt-screen: [--no-alt-screen]
  rules: {arguments: [-c, "developer_instructions={rules_quoted}"]}
  # It counts only where the user's settings allow writing. `--add-dir` exits where they don't.
  folder: {arguments: [-c, "sandbox_workspace_write.writable_roots={writable_roots}"]}
  resume: {arguments: [resume, "{conversation}"]}
  headless: {arguments: [exec, "-"]}

integration:
  # It asks whether to trust a folder only in a project, and an untrusted lobby stays read-only.
  ask_trust:
    when: folder
    arguments: [-c, 'project_root_markers=["."]']
    yields_to: {-c: [-s, --sandbox, --yolo, --dangerously-bypass-approvals-and-sandbox]}
  # A permission profile ignores `writable_roots`.
  folder_in_profile:
    when: folder
    arguments: [--add-dir, "{folder}"]
    refused_with: [do not allow additional writable roots]
    gives: the right to write in the worktrees, which its permission profile does not allow
  tools: {arguments: [-c, "mcp_servers.team={team_mcp}"]}
  hooks: {arguments: [-c, "hooks={team_hooks}"]}

models:
  flags: [--model, -m]
  ids:
    GPT Astra: gpt-{version}-astra
    GPT Sol: gpt-{version}-sol
    GPT Luna: gpt-{version}-luna
    GPT Terra: gpt-{version}-terra
  shown:
    GPT Astra: (?i:GPT-{version}-Astra)
    GPT Sol: (?i:GPT-{version}-Sol)
    GPT Luna: (?i:GPT-{version}-Luna)
    GPT Terra: (?i:GPT-{version}-Terra)

quota:
  - {account: openai, window: session, match: '\b5h (\d+)% left', left: "{1}"}
  - {account: openai, window: weekly, match: '\bweekly (\d+)% left', left: "{1}"}

# Messages that wait for the turn are listed under its spinner. Without animations, that has no dot.
entry: '^(?:[◦■›]|•(?! Queued| Messages to)|\w.*\(\d+[hms][\dms ]* •)'
# The top of the box, which is found by its prompt alone.
decoration: ['^─+\s*\Z']
failed_turn: '\A■ '

answering:
  allow: "y"
  deny: "n"  # Escape would interrupt a command that a person has just allowed
  margin: '^  (?:\[… \d+ lines?\].*)?'
  cut: '^  \[… \d+ lines?\]'
  outcome: '^(?:(?P<allowed>✔ You approved)|✗ You (?:canceled|did not approve)).*'
  dialogs:
    Bash: '^  Would you like to run the following\s+command\?\n+(?:  Environment: local\n)?(?P<details>(?:(?:  .*)?\n)*?)  \$ (?P<command>.*\n(?:(?:  .*)?\n)*)[› ] 1\. Yes, proceed \(y\)\n(?:(?:[› ] .*)?\n)+  Press enter to confirm.*\Z'
    apply_patch: '^  Would you like to make the following\s+edits\?\n(?P<details>(?:(?:  .*)?\n)*)[› ] 1\. Yes, proceed \(y\)\n(?:(?:[› ] .*)?\n)+  Press enter to confirm.*\Z'
    question: '^(?:  Question 1/1 .*|• Queued follow-up inputs\n+)\n(?P<command>(?:  .+\n)+)\n(?P<choices>(?:  [› ] .*\n)+)  [› ] \d\. (?:Other|None of the).*\n(?: {4}.*\n)*\n  (?:tab to add notes|enter submit).*(?:\n  .*)*\Z'

box:
  # A rule or a blank row ends the box, and the status rows end the screen. A dialog's choices
  # look the same, but are followed by hints about Enter and Escape.
  frame: '^[›»](?P<input>.*(?:\n(?:  .*)?)*?)\n(?:─+\Z|─*(?=(?:\n  (?!(?i:.*\b(?:enter|esc) (?:to )?(?:confirm|continue|select|submit|cancel|back|skip|dismiss|close|save|quit)\b|.*↑.{0,60} esc$)).*)+\Z))'
  margin: ' +↑$'
  scrolled: '\A.* ↑$'
  noise: '[⠁⠂⠄⠈⠐⠠⡀⢀]'
  placeholder: Ask Codex to do anything
  chip: '\[Pasted Content (?P<chars>\d+) chars\]'
  folded_chars: 1001
  has_cursor: true

background_rules: [starting-servers, spinner-title, interrupt-hint]

with_box:
  permission-over-status: {reads: permission, input: '\A\d\. (?:Yes|No), ', above: '^  Would you like to'}
  no-status-row: {reads: starting, input: '\AAsk Codex', below: '\A(?: +\? for shortcuts(?!.*context).*)?\Z'}
  loading: {reads: starting, above: '^│ model: +loading'}
  starting-servers: {reads: starting, title: '^[⠀-⣿]', above: '\A[\s╭─╮│]*>_ OpenAI Codex(?![\s\S]*^[›»•])'}
  retrying: {reads: limit, latest: '\A(?:[•◦] )?Reconnecting\.\.\. '}
  spinner-title: {reads: working, title: '^[⠀-⣿]|^\[ . \] Action Required'}
  interrupt-hint: {reads: working, below: '(?:esc to int|tab to queue).*\Z'}
  spinner: {reads: working, latest: '\A[•◦\w].*\(\d+[hms][\dms ]* •|^• (?:Queued follow-up|Messages to be submitted)'}
  limit-ended-turn: {reads: limit, latest: '\A■ (?:You.ve hit your|Quota exceeded|(?i:rate limit)|exceeded retry limit,\s+last\s+status:\s+429)'}
  second-ctrl-c: {reads: exit-question, below: 'again to (?:quit|exit)'}
  shortcuts: {reads: menu, below: '/ for commands'}

without_box:
  shell-mode: {reads: unsent, screen: '^!.*(?:\n(?:  .*|─*))+\Z'}
  goodbye: {reads: exited, screen: '^(?:Token usage|Disconnected|To (?:reconnect|continue this session))(?:.*\n){0,8}.*\Z', footer: '^(?!.*\besc\b)'}
  trust: {reads: trust, screen: '^[›> ] \d\. Trust (?:all )?and continue(?:\n(?:[ ›].*)?)*\Z'}
  sign-in: {reads: login, screen: '^[›> ] \d\. (?:Sign in with|Use an OpenAI API)|Finish signing in|Paste or type your API key'}
  update: {reads: notice, screen: '^[› ] 1\. Update now|Background server has incompatible'}
  question: {reads: question, footer: 'enter (?:to )?submit'}
  permission: {reads: permission, screen: '^[› ] 1\. Yes, ', footer: 'enter to confirm or esc to cancel'}
  permission-title: {reads: permission, title: '^\[ . \] Action Required'}
  menu-hint: {reads: menu, footer: '(?i)\besc (?:to )?(?:go back|back|exit|close|dismiss|cancel|save|use|start|quit|new)|q (?:to )?(?:quit|close)|↑.{0,60} esc$'}
  banner: {reads: starting, screen: '>_ OpenAI Codex(?:.*\n){0,4}[\s⠀-⣿─╰╯]*.*\Z'}
