binary: opencode
processes: [opencode]
vendor: opencode
init: {launch: opencode, rank: 4}
project_settings: [.opencode, opencode.json, opencode.jsonc]
tested: ["1.19.5", "1.19.5"]
# `auth list` exits 0 even when it lists nothing, so there is no check.
login: {command: opencode auth login}
provider_keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY]
variables: [
  OPENCODE_CONFIG, OPENCODE_CONFIG_CONTENT, OPENCODE_TUI_CONFIG, OPENCODE_PERMISSION,
  OPENCODE_DISABLE_*, OPENCODE_ENABLE_*, OPENCODE_EXPERIMENTAL*, OPENCODE_MODELS_*,
  OPENCODE_AUTO_SHARE, ANTHROPIC_BASE_URL, OPENAI_BASE_URL, AZURE_RESOURCE_NAME, VERTEX_LOCATION,
  AWS_PROFILE, AWS_REGION, AWS_DEFAULT_REGION, AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE,
  AWS_ROLE_ARN, AWS_CA_BUNDLE, AWS_ENDPOINT_URL*,
  GOOGLE_CLOUD_PROJECT*, GOOGLE_CLOUD_LOCATION, GOOGLE_CLOUD_QUOTA_PROJECT, CLOUDSDK_CONFIG]
config_folder: [OPENCODE_CONFIG_DIR, ~/.config/opencode]
lost_conversation: [Session not found]
megabytes: 700
enter_pause: 0
long_enter_pause: 0

launch:
  unattended: {arguments: [--auto]}
  resume: {arguments: [--session, "{conversation}"]}
  # One configuration holds the rules, the tools and the hooks.
  rules: {}
  # By its title, the run's tokens are found afterwards.
  headless: {arguments: [run, --title, "team {conversation}"]}

integration:
  config_text: {variables: {OPENCODE_CONFIG_CONTENT: "{config}"}}
  config_file: {variables: {OPENCODE_CONFIG: "{scratch}/opencode.json"}}
  exit_status: {variables: {OPENCODE_TUI_CONFIG: "{scratch}/tui.json"}}
  # With a plugin, it waits for a package from npm: over a minute when offline, unless npm gives up.
  hooks: {variables: {npm_config_fetch_retries: "0"}}

models:
  flags: [--model, -m]

box:
  # A blank row of the bar, the input, another blank row, the agent and model, then the floor.
  # A wide pane has a sidebar to the right of all these.
  frame: '^(?P<left> *)┃(?: {40}.*)?\n(?P=left)┃(?P<input>(?:  .*)?(?:\n(?P=left)┃(?:  .*)?)*)\n(?P=left)┃(?: {40}.*)?\n(?:(?P=left)┃  (?!Shell\b).+\n){1,2}(?P=left)╹▀+(?P<right>)(?:  .*)?$(?=(?:\n(?: .*)?)*\Z)'
  gap: 2
  margin: '^ *┃'
  placeholder: 'Ask anything(?:…|\.{3}) ".*'
  chip: '\[Pasted ~(?P<lines>\d+) lines\]'
  folded_lines: 3
  has_cursor: true

# Menus float over a box that still looks empty. Their first row ends in `esc`.
with_box:
  providers-over-box: {reads: login, cursor: outside|unknown, screen: &providers 'Connect a provider {4,}esc'}
  menu-over-box: {reads: menu, cursor: outside|unknown, screen: &menu '\S {4,}esc(?:/enter)?(?: {3}|$)'}
  retrying: {reads: limit, below: '\A *[■⬝]+ ?(?! |esc|[■⬝]).|\[retrying|attempt #'}
  spinner: {reads: working, below: '\A.*(?:[■⬝]{4}|esc (?:again to )?interr)'}

without_box:
  shell-mode: {reads: unsent, screen: '┃  Shell\b.*\n *╹▀'}
  goodbye: {reads: exited, screen: '^ +Continue +opencode -s'}
  permission: {reads: permission, footer: '┃ (?:△ |Allow once)'}
  question: {reads: question, footer: '┃ [^┃]*\bdismiss\b'}
  providers: {reads: login, screen: *providers}
  menu: {reads: menu, screen: *menu}
  banner: {reads: starting, title: ^OpenCode$, screen: '\A[\s▄█▀┃]+\Z'}
