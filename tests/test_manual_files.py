"""Every whole team file that the manual shows can be approved and launched."""

import re
from pathlib import Path

import pytest
import yaml

from team.agents import profiles
from team.roster.load import parse
from team.store.paths import Place
from tests.support.sandbox import ROOMY_MACHINE

TOP = Path(__file__).parents[1]
FILES = {
    f"{page.name}:{number}": text
    for page in [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL))
    if re.search("^format:", text, re.MULTILINE) and re.search("^seats:", text, re.MULTILINE)
}


def test_the_known_files_are_found():
    assert {"README.md:0", "team-file.md:0", "team-file.md:1", "tutorial.md:0"} <= FILES.keys()


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_the_manual_passes_a_dry_run(box, name):
    team = yaml.safe_load(FILES[name])
    for profile in (profiles.load(seat["cli"]) for seat in team["seats"]):
        box.program(profile.binary, "#!/bin/sh\n")
    if "trust" in team:
        root = next(box.home / path[2:] for path in team["trust"] if path.endswith(team["project"]))
        box.git("init", "-q", "-b", "main", root)
        box.root, box.file = root, root / ".agents/team.yaml"
    box.write(FILES[name] + yaml.safe_dump({"machine": ROOMY_MACHINE}))
    box.approve()
    planned = box.team("up", "--dry-run")
    assert planned.code == 0 and not re.search("^!", planned.out, re.MULTILINE), planned.session
    seats = parse(FILES[name], Place(box.root, box.file)).seats.values()
    assert all((s.name if s.mode == "task" else s.launch) in planned.out for s in seats)
