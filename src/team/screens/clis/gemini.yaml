binary: gemini
processes: [gemini]
vendor: google
init: {model: Gemini Pro, launch: gemini}
tested: ["0.72.0", "0.72.0"]
login: {command: gemini}
provider_keys: [GEMINI_API_KEY, GOOGLE_API_KEY]
exit_command: /quit
clear_keys: [ctrl+c]
# An Enter that follows a paste more closely becomes a line break.
enter_pause: 0.1
long_enter_pause: 0.4

launch:
  unattended: {arguments: [--yolo]}
  folder: {arguments: [--include-directories, "{folder}"]}
  fresh: {arguments: [--session-id, "{conversation}"]}
  resume: {arguments: [--resume, "{conversation}"]}
  headless: {arguments: [--prompt, ""]}

models:
  flags: [--model, -m]
  ids: &families
    Gemini Pro: gemini-{version}-pro
    Gemini Flash Lite: gemini-{version}-flash-lite
    Gemini Flash: gemini-{version}-flash
  id_suffix: (?:-preview)?
  shown: *families

box:
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
