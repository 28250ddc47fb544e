# Written from a description of its screens: we have never run this CLI.
binary: agy
processes: [agy]
vendor: google
init: {launch: agy}
project_settings: [.agents, .agent, .gemini]
tested: ["1.2.16", "1.4.2"]
login: {check: [models], command: agy}

launch:
  unattended: {arguments: [--dangerously-skip-permissions]}

models:
  ids:
    Gemini Flash: gemini-{version}-flash
    Gemini Pro: gemini-{version}-pro
    Gemini Argon: gemini-{version}-argon
  id_suffix: (?:-(?:low|medium|high))?
  shown:
    Gemini Flash: Gemini {version} Flash
    Gemini Pro: Gemini {version} Pro
    Gemini Argon: Gemini {version} Argon

trust_answer:
  key: enter
  versions: ["1.2.16", "1.3.5", "1.4.0", "1.4.1", "1.4.2"]
  folder: 'Accessing workspace:\n+((?:.+\n)+?)\n* *Do you trust'
  marked: '^ *> Yes, I trust this folder'

box:
  frame: '^(?P<rule>─+)\n>(?P<input>.*(?:\n(?:  .*)?)*?)\n(?P=rule)$'
  margin: '^ *↑ \d+ more lines?$'
  scrolled: '↑ \d+ more line'
  placeholder: '.*'

with_box:
  goodbye-under-box: {reads: exited, below: 'Resume with -c'}
  cancel-hint: {reads: working, below: 'esc to cancel.*\Z'}
  spinner: {reads: working, above: '^ *(?:[⠀-⣿]|● Running|Generating\.\.\.|Running command\.\.\.).*(?:\n.*)?\Z'}
  limit: {reads: limit, above: '^\W*Individual quota reached.*(?:\n.*){0,4}\Z'}
  no-footer: {reads: unknown, below: '\A(?![\s\S]*(?:\? for shortcuts|Gemini \d).*\Z)'}

without_box:
  goodbye: {reads: exited, screen: '^ *Resume with -c(?:.*\n){0,4}.*\Z'}
  trust: {reads: trust, screen: 'Yes, I trust this folder[\s\S]*enter Confirm(?:.*\n){0,2}.*\Z'}
  question: {reads: question, screen: '(?:Question \d+/\d+:[\s\S]*enter Select|You have unsent comments\.|\[0\] Skip)(?:.*\n){0,6}.*\Z'}
  permission: {reads: permission, screen: '^[ >]*1\. Yes[\s\S]*↑/↓ Navigate(?:.*\n){0,3}.*\Z'}
