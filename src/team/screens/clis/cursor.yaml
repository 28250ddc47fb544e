# Written from a description of its screens: we have never run this CLI.
binary: cursor-agent
processes: [cursor-agent]
vendor: cursor
init: {model: Composer, launch: cursor-agent}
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
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
