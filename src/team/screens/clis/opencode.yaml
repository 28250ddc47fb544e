binary: opencode
processes: [opencode]
vendor: opencode
init: {model: OpenCode, launch: opencode}
tested: ["1.19.5", "1.19.5"]
# `auth list` exits 0 even when it lists nothing, so there is no check.
login: {command: opencode auth login}
provider_keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY]
clear_keys: [ctrl+c]
enter_pause: 0
long_enter_pause: 0

launch:
  unattended: {variables: {OPENCODE_PERMISSION: '"allow"'}}
  resume: {arguments: [--session, "{conversation}"]}
  headless: {arguments: [run]}

models:
  flags: [--model, -m]

box:
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
