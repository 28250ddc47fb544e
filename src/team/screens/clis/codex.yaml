binary: codex
processes: [codex]
vendor: openai
init: {model: GPT Astra, launch: codex}
tested: ["0.157.0", "0.177.4"]
login: {check: [login, status], command: codex login}
provider_keys: [OPENAI_API_KEY, CODEX_API_KEY]
enter_pause: 0
long_enter_pause: 0

launch:
  # Otherwise all seats share one background process, and the first seat's environment.
  always: {arguments: [--no-daemon]}
  unattended: {arguments: [-a, never, -s, danger-full-access, --no-alt-screen]}
  rules: {arguments: [-c, "developer_instructions={rules_toml}"]}
  folder: {arguments: [--add-dir, "{folder}"]}
  resume: {arguments: [resume, "{conversation}"]}
  headless: {arguments: [exec, "-"]}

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

box:
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
