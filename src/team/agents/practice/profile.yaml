# The practice agent ships with `team`, so it has no version to check.
binary: team-practice
processes: [team-practice]
vendor: practice
init: {launch: team-practice}
version_args: null
shares_login: false
known_to_herdr: false
megabytes: 10
settle: 0.02
enter_pause: 0
long_enter_pause: 0

launch:
  always: {variables: {TEAM_PRACTICE_JOURNAL: "{scratch}/spending.jsonl"}}
  rules: {arguments: [--rules, "{rules}"]}
  headless: {arguments: [--print]}

models:
  shown: {Practice: "Practice {version}"}

trust_answer:
  key: enter
  versions: []
  folder: '^Trust this folder\?\n((?:.+\n)+?)(?=[❯ ] 1\. )'
  marked: '^❯ 1\. Yes'

answering:
  allow: "1"
  deny: "2"
  outcome: '^(?:(?P<allowed>done)|denied)$'
  dialogs:
    practice: '^─+\n(?P<command>(?:[^─\n].*\n)+)❯ 1\. Yes\n  2\. No\n  Practice 1 · permission\Z'
    question: '^─+\n(?P<command>(?:[^─\n].*\n)+)(?P<choices>❯ 1\. Yes\n  2\. No)\n  Practice 1 · question\Z'

box:
  frame: '^↑?─+\n❯(?P<input>.*(?:\n(?:  .*)?)*?)\n─+(?=\n  Practice.*\Z)'
  chip: '\[Pasted (?P<chars>\d+) characters\]'
  folded_chars: 801
  scrolled: '\A↑'
  has_cursor: true

with_box:
  working: {reads: working, below: "· working"}
  limit: {reads: limit, below: "· limit"}

without_box:
  permission: {reads: permission, screen: '^  Practice 1 · permission\Z'}
  question: {reads: question, screen: '^  Practice 1 · question\Z'}
  trust: {reads: trust, screen: '^  Practice 1 · trust\Z'}
  exit-question: {reads: exit-question, screen: '^  Practice 1 · exit\Z'}
  goodbye: {reads: exited, screen: '^Practice is over\.$'}
