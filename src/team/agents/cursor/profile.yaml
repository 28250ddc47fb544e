# Written from a description of its screens: we have never run this CLI.
binary: cursor-agent
processes: [cursor-agent]
vendor: cursor
init: {launch: cursor-agent}
project_settings: [.cursor, .claude]
tested: ["2026.10.01", "2026.10.16"]
login: {check: [status], command: cursor-agent login}
provider_keys: [CURSOR_API_KEY]
starts_on_last_model: true

launch:
  unattended: {arguments: [--force, --sandbox, disabled]}

models:
  ids:
    Grok: (?:cursor-)?grok-{version}
    GPT Sol: gpt-{version}-sol
    Gemini Flash: gemini-{version}-flash
    Composer: composer-{version}
  id_suffix: (?:-(?:none|low|medium|high|xhigh|max))?(?:-fast)?
  shown:
    Grok: Grok {version}
    GPT Sol: GPT-{version} Sol
    Gemini Flash: Gemini {version} Flash
    Gemini Argon: Gemini {version} Argon
    Composer: Composer {version}

trust_answer:
  key: a
  versions: ["2026.10.01", "2026.10.14", "2026.10.16"]
  folder: 'directory\? *│\n(?: *│ *│\n)*((?: *│ +[^\s│].*\n)+?)(?= *│ *(?:│|▶))'
  marked: '▶ \[a\] Trust this workspace'

box:
  frame: '^(?: *▄+)?\n  →(?!.*\(y\)$)(?P<input>.+(?:\n(?:    (?! *→).*)?)*)\n(?: *▀+)?(?=(?:\n(?: .*)?)+\Z)'
  placeholder: 'Plan, search, build anything|Add a follow-up'
  chip: '\[Pasted text #\d+(?: \+\d+ lines?)?\]'

with_box:
  goodbye-under-box: {reads: exited, below: 'To resume this session:'}
  stop-hint: {reads: working, input: 'ctrl\+c to stop$'}
  spinner: {reads: working, above: '^ *[⠀-⣿]+ .*(?:\n.*){0,3}\Z'}
  queue: {reads: working, above: 'enter (?:steer|interrupt and send).*(?:\n.*){0,2}\Z'}
  strange-hint: {reads: unknown, below: '(?i)do you want to|esc to (?:cancel|skip)|enter confirm|↑/↓'}

without_box:
  goodbye: {reads: exited, screen: '^ *To resume this session:(?:.*\n){0,4}.*\Z'}
  permission: {reads: permission, screen: '→ .*\(y\)(?:.*\n){0,8}.*\Z'}
  question: {reads: question, screen: 'Question \d+ of \d+[\s\S]*Esc to skip(?:.*\n){0,4}.*\Z'}
  trust: {reads: trust, screen: '\[a\] Trust this workspace(?:.*\n){0,6}.*\Z'}
