"""A far seat's folder through `up`, the watch, `down` and the audit."""

import shutil

import pytest

from tests.support.audits import assert_clean
from tests.support.sandbox import practice_seat, wait_for
from tests.support.ssh_stand_in import StandInHost


@pytest.mark.parametrize("is_real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_commits_come_home_as_they_are_made_and_the_rest_at_down(request, box, is_real):
    big = request.getfixturevalue("lab").add("big") if is_real else StandInHost(box, "big")
    box.up("lead", practice_seat("far", host="big"), hosts={"big": {"ssh": "big"}})
    folder = big.home / ".local/state/team/clones/beacon/seats/far"
    assert box.record("far")["start_cwd"] == str(folder)

    box.git("commit", "-q", "--allow-empty", "-m", "Far", cwd=folder)
    assert box.team("send", "far", "work 1").code == 0
    wait_for(lambda: box.git("log", "--branches=far/", "-1", "--format=%s") == "Far\n")
    (folder / "half").write_text("done\n")
    down = box.team("down", "--wait")
    assert "refs/team/hosts/big/kept/uncommitted/seats/far-" in down.out, down.session
    assert box.git("show", "refs/team/drafts/seats/far:half") == "done\n"
    assert_clean(box)

    box.git("commit", "-q", "--allow-empty", "-m", "By hand", cwd=folder)
    box.git("worktree", "add", "-q", "--detach", "../../tasks/stray", cwd=folder)
    shutil.rmtree(folder)
    findings = box.team("audit", "--json").json["findings"]
    assert {(each["classification"], each["subject_id"]) for each in findings} == {
        ("stale-worktree", "tasks/stray on big"),
        ("dangling-registry", "seats/far on big"),
        ("unfetched-work", "the host big"),
    }


@pytest.mark.slow
def test_the_audit_connects_to_all_hosts_at_once(box):
    names = [StandInHost(box, name).name for name in ("big", "other")]
    seats = (practice_seat(name, host=name) for name in names)
    box.up("lead", *seats, hosts={name: {"ssh": name} for name in names})
    assert (down := box.team("down")).code == 0, down.session
    ssh, logins = box.bin / "ssh", box.base / "logins"
    awaits_both = f"echo >> {logins}; until [ $(wc -l < {logins}) -gt 1 ]; do sleep 0.05; done"
    ssh.write_text(ssh.read_text().replace("\n", f"\n{awaits_both}\n", 1))
    assert_clean(box)
