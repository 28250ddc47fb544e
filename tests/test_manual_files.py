"""Every whole team file that the manual shows can be approved and launched."""

import re
from pathlib import Path
from textwrap import dedent

import pytest
import yaml

from team.agents import profiles
from team.roster.load import parse
from team.store.paths import Place
from tests.support.kubectl_stand_in import StandInCluster
from tests.support.sandbox import ROOMY_MACHINE
from tests.support.ssh_stand_in import StandInHost

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/**/*.md"))]
FILES = {
    f"{page.name}:{number}": text
    for page in PAGES
    for number, text in enumerate(
        map(dedent, re.findall(r"(?s)```yaml\n(.*?)```", page.read_text()))
    )
    if re.search("^format:", text, re.MULTILINE) and re.search("^seats:", text, re.MULTILINE)
}


def test_the_known_files_are_found():
    assert {"README.md:0", "team-file.md:0", "team-file.md:1", "tutorial.md:0"} <= FILES.keys()
    lines = (re.findall(r"(?m)^\W*format: \d\n(?!profiles:)", page.read_text()) for page in PAGES)
    assert len(FILES) == sum(map(len, lines))  # however a file is indented or fenced


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_the_manual_passes_a_dry_run(box, name):
    team = yaml.safe_load(FILES[name])
    for profile in (profiles.load(seat["cli"]) for seat in team["seats"]):
        box.program(profile.binary, "#!/bin/sh\n")
    for host in team.get("hosts", {}).values():  # a dry run asks each one
        if "ssh" in host:
            StandInHost(box, host["ssh"].rpartition("@")[2])
        else:
            StandInCluster.of(box)
    if "trust" in team:
        root = next(box.home / path[2:] for path in team["trust"] if path.endswith(team["project"]))
        box.git("init", "-q", "-b", "main", root)
        box.root, box.file = root, root / ".agents/team.yaml"
    box.write(FILES[name] + yaml.safe_dump({"machine": ROOMY_MACHINE}))
    box.approve()
    planned = box.team("up", "--dry-run")
    assert (planned.code, planned.err) == (0, ""), planned.session
    assert not re.search("(?m)^!|would refuse", planned.out), planned.session
    seats = parse(FILES[name], Place(box.root, box.file)).seats.values()
    assert all((s.name if s.mode == "task" else s.launch) in planned.out for s in seats)
