"""Scans of the process table."""

import os
import shutil
import subprocess

from team.host import processes
from tests.support.sandbox import wait_for


def test_neither_a_name_nor_another_variable_misleads_a_scan(tmp_path):
    (program := tmp_path / "a) S 1 1 1 (b").symlink_to(shutil.which("sleep"))
    (folder := tmp_path / "work").mkdir()
    mark = os.urandom(8).hex()
    variables = {"OLD_TMUX_TMPDIR": "/old", "A": "TMUX_TMPDIR=/a", "TMUX_TMPDIR": f"/é/{mark}"}
    with subprocess.Popen(["sleep", "600"], executable=program, cwd=folder, env=variables) as child:
        try:
            found = wait_for(lambda: processes.by_launch().get(mark))
            assert found == [processes.identify(child.pid)]
            assert found[0] in processes.trees([os.getpid()])[0]
            (working,) = processes.working_in(folder)
            assert working.endswith(f"(pid {child.pid})")
            assert processes.working_in(tmp_path / "wor") == []
        finally:
            child.kill()
