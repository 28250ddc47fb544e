import pytest

from team.errors import Refused, Unreadable
from team.host import git
from tests.support.sandbox import wait_for


def test_a_hooks_variables_do_not_aim_it_elsewhere(box, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(box.base))
    assert git.commit_of(box.root, "main") == box.git("rev-parse", "main").strip()
    assert git.commit_of(box.root, "--all") is None


def test_a_failure_names_its_cause(box, monkeypatch):
    def drain(*words):
        with git.stream(*words) as pieces:
            list(pieces)

    for call in (git.read, drain):
        with pytest.raises(Refused, match=r"git log failed in .*: bad revision 'nope'"):
            call(box.root, "log", "nope", "--")
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(Unreadable, match="git is not on the PATH"):
        git.run(box.root, "status")


def test_a_time_limit_ends_what_git_started(box):
    words = ("-c", "alias.stall=!sleep 600", "stall")
    answer = git.run(box.root, *words, timeout=0.3, variables={"HOME": str(box.home)})
    assert answer.cause == "no answer within 0.3 s"
    wait_for(lambda: not box.processes())
