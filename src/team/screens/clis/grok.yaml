# Written from a description of its screens: we have never run this CLI.
binary: grok
processes: [grok]
vendor: xai
init: {model: Grok, launch: grok}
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
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
