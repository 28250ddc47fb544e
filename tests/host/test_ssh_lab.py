"""The lab is what the tests of far seats take it for."""

import subprocess
import time

import pytest


def ssh(box, *words, **how):
    return subprocess.Popen(["ssh", *words], env=box.env, stdout=subprocess.PIPE, text=True, **how)


def test_a_host_has_its_own_name_home_processes_and_network(box, lab):
    host = lab.add("big")
    script = f"hostname; echo $HOME; ls -A {box.home}; ls /proc/1/task; grep -c : /proc/net/dev"
    with ssh(box, "big", script) as asked:
        assert asked.stdout.read().split() == ["big", str(host.home), "1", "1"]
    assert host.run("hostname") == "big\n"


def test_a_link_takes_its_time_and_holds_back_what_is_sent_into_a_cut(box, lab):
    host = lab.add("far", round_trip=0.04)
    with ssh(box, "far", "echo; cat; touch ended", stdin=subprocess.PIPE) as echo:
        echo.stdout.readline()
        sent = time.monotonic()
        print("one", file=echo.stdin, flush=True)
        assert echo.stdout.readline() == "one\n" and time.monotonic() - sent >= 0.04
        with host.cut_off():
            echo.stdin.close()
            with pytest.raises(subprocess.TimeoutExpired):
                echo.wait(0.3)
            assert host.processes() and not (host.home / "ended").exists()
        assert echo.wait(30) == 0 and (host.home / "ended").exists()
