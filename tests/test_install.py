"""The manual's ways to install, outside the checkout. They need a package index, so are slow."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.sandbox import BIN, ROOMY_MACHINE, wait_for

ROOT = Path(__file__).parents[1]
TEAM = f"""\
format: 2
multiplexer: tmux
machine: {ROOMY_MACHINE}
landing: {{check: [test -f hello.txt]}}
seats:
  - {{name: builder, cli: practice, mode: task}}
"""


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "-q", *map(str, words)], check=True)


def wheel(folder):
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("team-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_team_lands_a_task_and_is_upgraded_while_it_runs(box, source):
    environment, package = box.base / "installed", source(box.base)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip("--python", environment, "install", package)
    (box.bin / "team").symlink_to(environment / "bin/team")  # as pipx and uv do
    (box.bin / "team-practice").symlink_to(environment / "bin/team-practice")
    box.env["PATH"] = box.env["PATH"].replace(f":{BIN}", "")

    def team(*words):
        return box.team(*words, program=box.bin / "team")

    def state_of_task():
        return team("task", "list", "--json").json["tasks"][0]["state"]

    box.write(TEAM)
    doing = box.start("do", "write hello.txt Hello", program=box.bin / "team")
    doing.expect("number of seats")
    doing.type("1\n")
    assert doing.wait().code == 0
    wait_for(lambda: state_of_task() == "review", 60)

    pip("--python", environment, "install", "--force-reinstall", "--no-deps", package)
    assert "watch: replaced" in team("up").out
    assert team("task", "accept", "write-hello-txt-hello").code == 0
    wait_for(lambda: state_of_task() == "landed", 60)
    assert box.git("show", "main:hello.txt") == "Hello\n"
    assert (team("down", "--wait").code, team("audit").code) == (0, 0)

    steps = re.search(r"(?s)```sh\n(skill=.*?)```", (ROOT / "docs/audit.md").read_text())[1]
    assert box.team("-ec", steps, program="/bin/sh").session == "exit 0\n"
    assert (box.home / ".claude/skills/fleet-doctor/SKILL.md").is_file()


def test_no_instruction_takes_the_bare_name_from_a_package_index():
    fetching = r"(?:pipx?|uv tool|uv pip) (?:install|run)|uvx|install"
    by_name = re.compile(rf"(?:{fetching})(?: -[-\w]+)* [`'\"]?team(?:\[|[`'\"]?$|[=>@ ])", re.M)
    assert by_name.search("pipx install --force team\n") and by_name.search("install `team[x]`")
    patterns = ("README.md", "CHANGELOG.md", "docs/**/*.md", "skills/**/*.md", "src/**/*.py")
    assert all(any(ROOT.glob(pattern)) for pattern in patterns)
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    assert [file.name for file in files if by_name.search(file.read_text())] == []
