# Written from a description of its screens: we have never run this CLI.
binary: grok
processes: [grok]
vendor: xai
init: {launch: grok}
project_settings: [.grok, .claude, .mcp.json]
tested: ["1.0.50", "1.0.52"]
login: {check: [models], command: grok login}
provider_keys: [XAI_API_KEY]
starts_on_last_model: true

launch:
  unattended: {arguments: [--always-approve]}
  rules: {arguments: [--rules, "{rules}"]}

models:
  ids:
    Grok Fast: grok-{version}-build-fast
    Grok: grok-{version}
  shown:
    Grok Fast: Grok {version} Fast
    Grok: Grok {version}

quota:
  - {account: xai, window: weekly, match: 'Weekly limit left: (\d+)%', left: "{1}"}

box:
  frame: '^  ╭─.*\n  │ ❯(?P<input>.*(?:\n  │.*)*)\n(?=  ╰.*(?P<right>╯)(?:\n(?: .*)?)*\Z)'
  margin: '^  │|│$'
  placeholder: Build anything

with_box:
  goodbye-under-box: {reads: exited, below: 'Resume this session with:'}
  permission-over-box: {reads: permission, below: 'Tab:next option'}
  question-over-box: {reads: question, below: 'Tab:next answer'}
  cancel-hint: {reads: working, below: 'Ctrl\+c:cancel'}
  spinner: {reads: working, above: '^ *[⠀-⣿].*\[stop\](?:\n.*){0,2}\Z'}

without_box:
  goodbye: {reads: exited, screen: '^ *Resume this session with:(?:.*\n){0,4}.*\Z'}
  permission: {reads: permission, footer: 'Tab:next option'}
  question: {reads: question, footer: 'Tab:next answer|Enter:submit'}
  trust: {reads: trust, screen: 'Do you trust the contents[\s\S]*No, quit(?:.*\n){0,4}.*\Z'}
