import pytest

from team.agents import profiles
from team.doctor import probes
from team.host.connect import this_machine


@pytest.mark.parametrize(
    ("version", "where"),
    [("3.2", None), ("3.7b", None), ("3.1c", "older than the tested 3.2"), ("3.10", "newer than")],
)
def test_versions_compare_as_numbers(version, where):
    found = probes.against_tested(version, "3.2", "3.7")
    assert found is None if where is None else where in found


def test_a_cli_that_hangs_is_neither_in_nor_out(tmp_path, monkeypatch):
    (tmp_path / "codex").write_text("#!/bin/sh\nsleep 600 &\nwait\n")
    (tmp_path / "codex").chmod(0o755)
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 0.1)
    variables = {"PATH": f"{tmp_path}:/bin:/usr/bin"}
    assert probes.login(this_machine(), profiles.load("codex"), variables) == "silent"
