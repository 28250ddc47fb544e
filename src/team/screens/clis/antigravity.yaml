# Written from a description of its screens: we have never run this CLI.
binary: agy
processes: [agy]
vendor: google
init: {model: Gemini Flash, launch: agy}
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
  frame: '(?P<input>(?!))'
with_box: {}
without_box: {}
