"""Getting to a far host, what is said when that fails, and what a cut link does to a call."""

import os
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from team.host import connect
from team.host.address import Ssh
from team.host.far import client, copies, loader, package
from team.host.far.held_link import HeldLink
from team.host.far.ssh import SshRoute
from team.host.multiplexer import Failure, Launch, Unreachable
from team.host.protocol import Program
from team.store.files import write_atomic
from team.store.paths import Place, data_folder, run_folder
from tests.support.sandbox import wait_for
from tests.support.ssh_stand_in import StandInHost

PATH = {"PATH": "/usr/bin:/bin"}


@pytest.fixture
def reach(box, monkeypatch):
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    reached = []

    def reach(destination="big"):
        place = Place(box.root, box.file)
        reached.append(connect.reach("big", place, "beacon", addresses={"big": Ssh(destination)}))
        return reached[-1]

    yield reach
    for host in reached:
        host.disconnect()


def failure_of(host):
    with pytest.raises(Unreachable) as raised:
        host.mux.start(PATH)
    host.disconnect()
    return raised.value.with_repair


def open_cat(host, home):
    """A pane that writes each line that it is given to `typed`."""
    host.mux.start(PATH | {"HOME": str(home), "LANG": "C.UTF-8"})
    line = "sh -c 'cat > typed'"
    (pane,) = host.mux.open([Launch(str(uuid4()), "a", str(home), line, (), PATH)])
    wait_for((home / "typed").exists)
    return host.mux.look([pane.id])[0]


def test_the_code_is_sent_once_past_a_greeting_and_a_slow_call_holds_up_no_other(box, reach):
    big = StandInHost(box, "big")
    tools = big.home / "it's here"
    tools.mkdir()
    (tools / "tmux").write_text("#!/bin/sh\necho tmux 9.9\n")
    (tools / "tmux").chmod(0o755)
    (big.home / ".profile").write_text(f'echo "<path>Hello"; PATH="{tools}:$PATH"\n')
    ssh = box.bin / "ssh"
    ssh.write_text(ssh.read_text().replace("\n", "\nprintf 'Welcome\\n\\377 no line end'\n", 1))
    host = reach()

    assert host.mux.version() == "9.9"
    (copy,) = (big.home / ".local/state/team/code").iterdir()
    (copy / "mark").touch()
    host.disconnect()
    wait_for(lambda: not big.far_ends(box))

    waits = Program(["sh", "-c", "until [ -e go ]; do sleep 0.02; done"], PATH, 30)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(host.run, [waits])
        host.put([], {str(big.home / "go"): ""})
        assert slow.result()[0].status == 0
    assert (copy.name.startswith(package.name()), (copy / "mark").exists()) == (True, True)
    assert big.logins == 2


def test_what_a_host_lacks_is_named(box, reach):
    big = StandInHost(box, "big")
    for name in ("python3", *(f"python3.{minor}" for minor in range(11, 15))):
        box.program(name, "#!/bin/sh\nexit 1\n")
    assert failure_of(reach()).startswith("big has no Python 3.11 or later; install it")

    (box.bin / "python3").unlink()
    (big.home / ".local").touch()
    assert "big could not install team's code: [Errno 20] Not a directory" in failure_of(reach())

    (big.home / ".local").unlink()
    (box.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    (box.bin / "tmux").unlink()
    ssh = box.bin / "ssh"
    ssh.write_text(ssh.read_text().replace("PATH=/usr/bin:/bin", f"PATH={box.bin}"))
    (box.bin / "sh").symlink_to("/bin/sh")
    (big.home / ".profile").write_text(f"PATH={box.bin}\n")
    assert failure_of(reach()) == "big: tmux is not on the PATH; install tmux 3.2 or later"

    ssh.unlink()
    os.environ["PATH"] = str(box.bin)
    assert failure_of(reach()).endswith("install `ssh` on this machine")


def test_a_destination_is_never_an_option():
    with pytest.raises(Unreachable, match="starts with `-`"):
        SshRoute("big", "-oProxyCommand=true").command(["sh"])


def test_each_trap_of_ssh_has_its_cause_and_repair(box, lab, reach):
    big = lab.add("big")
    known = lab.known_hosts.read_text()
    lab.known_hosts.write_text("")
    assert "its host key is not known; run `ssh big` once by hand" in failure_of(reach())
    lab.known_hosts.write_text(f"big {lab.key}")
    assert "its host key has changed" in failure_of(reach())
    lab.known_hosts.write_text(known)
    (big.base / "authorized_keys").write_text("")
    assert "it refused the login; make `ssh big` work without a question" in failure_of(reach())


def test_the_users_own_settings_forward_nothing_and_run_nothing(box, lab):
    lab.add("big")
    own = f"RemoteCommand tmux\nRequestTTY force\nLocalCommand touch {box.base}/ran\n"
    own += "PermitLocalCommand yes\nForwardAgent yes\nForwardX11 yes\nLocalForward 1 localhost:1\n"
    lab.config.write_text(own + lab.config.read_text())
    program, *rest = SshRoute("big", "big").command(["echo", "a  b"])

    def ssh(*flags):
        return subprocess.check_output([program, *flags, *rest], env=box.env, text=True)

    settings = ssh("-G")
    assert "forwardagent no\n" in settings and "forwardx11 no\n" in settings
    assert "localforward" not in settings
    assert (ssh(), (box.base / "ran").exists()) == ("a  b\n", False)


def test_what_is_sent_into_a_cut_is_refused_and_not_run_late(lab, reach, monkeypatch):
    big, host = lab.add("big"), reach()
    pane = open_cat(host, big.home)
    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(client, "EFFECT_SECONDS", client.KEY_SECONDS)
        patch.setattr(client, "_FRESH_SECONDS", 60)
        with big.cut_off():
            key = pool.submit(host.mux.press, [(pane, "x")])
            file = pool.submit(host.put, [], {str(big.home / "late"): ""})
            with pytest.raises(Unreachable, match="big did not answer"):
                host.cores()  # a question is given up only after a key's deadline has passed
        assert key.result() == [Failure("the link held its key back for too long")]
        with pytest.raises(Unreachable, match="came too late, so nothing was done"):
            file.result()

    wait_for(lambda: host.mux.press([(host.mux.look([pane.id])[0], "enter")]) == [None])
    assert wait_for((big.home / "typed").read_text) == "\n"
    assert not (big.home / "late").exists()


def test_an_effect_whose_answer_is_lost_is_not_sent_again(box, reach):
    big, host = StandInHost(box, "big"), reach()
    ends_the_far_end = Program(["sh", "-c", "echo >> runs; kill $PPID"], PATH, 30)
    with pytest.raises(Unreachable, match="big closed the link, so it is not known whether"):
        host.run([ends_the_far_end])
    assert host.read([str(big.home / "runs")]) == ["\n"]


def test_a_key_is_not_sent_on_a_newer_link_than_its_screen_came_by(box, reach):
    big, host = StandInHost(box, "big"), reach()
    pane = open_cat(host, big.home)
    host.disconnect()
    assert host.mux.press([(pane, "x")]) == [Failure("the link held its key back for too long")]
    wait_for(lambda: host.mux.press([(host.mux.look([pane.id])[0], "enter")]) == [None])
    assert wait_for((big.home / "typed").read_text) == "\n"


def test_the_watch_lets_go_of_a_host_that_nobody_asks_for(box, reach, monkeypatch):
    monkeypatch.setattr("team.host.far.is_holder", True)
    monkeypatch.setattr("team.host.far.held_link._UNWANTED_SECONDS", 2)
    big, host = StandInHost(box, "big"), reach()
    with closing(host.mux.events()) as events:
        events.changed(0)
        assert big.far_ends(box)
    wait_for(lambda: not big.far_ends(box))
    assert big.logins == 1


def test_no_effect_is_sent_through_a_watch_that_was_just_ended(box, reach):
    big, host = StandInHost(box, "big"), reach()
    held = HeldLink(host.client.destination)
    channel = held.channel()
    host.cores()
    assert big.logins == 1
    held.close()  # its borrowers learn of that up to a second later
    client.drop_borrowed()
    host.put([], {str(big.home / "written"): ""})
    assert channel.has_ended.is_set() and (big.home / "written").exists()


@pytest.mark.slow
def test_a_far_end_that_hears_nothing_ends_by_itself_and_its_panes_stay(lab, reach):
    big, host = lab.add("big"), reach()
    pane = open_cat(host, big.home)
    with big.cut_off():
        began = time.monotonic()
        with pytest.raises(Unreachable):
            host.cores()
        assert time.monotonic() - began < 10
        wait_for(lambda: not any("far.server" in str(p.cmdline()) for p in big.processes()), 90)
    assert host.mux.look([pane.id])[0].terminal == pane.terminal


def test_a_person_attaches_and_their_keys_wait_while_we_type(box, lab, reach):
    big, host = lab.add("big"), reach()
    pane = open_cat(host, big.home)
    attach = f"""
from pathlib import Path
from team.host import address, connect
from team.store.paths import Place
place, hosts = Place(Path({str(box.root)!r}), Path()), {{"big": address.Ssh("big")}}
raise SystemExit(connect.reach("big", place, "beacon", addresses=hosts).mux.attach())
"""
    host.mux.focus(pane)
    person, terminal = os.openpty()
    command, env = [sys.executable, "-c", attach], box.env | {"TERM": "xterm-unheard-of"}
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=env) as attached:
        try:
            wait_for(lambda: host.mux.look([pane.id])[0].is_viewed)
            with host.mux.shown(pane) as is_shown, host.mux.holding_keys(pane):
                os.write(person, b"theirs\r")
                wait_for(lambda: host.mux.paste([(host.mux.look([pane.id])[0], "ours ")]) == [None])
                assert is_shown()
            assert wait_for((big.home / "typed").read_text) == "ours theirs\n"
            os.write(person, b"\x02d")
            assert attached.wait(30) == 0
        finally:
            attached.kill()
            os.close(person), os.close(terminal)


def test_an_old_copy_of_the_code_stays_for_as_long_as_something_names_it():
    folder = Path(loader.CODE_FOLDER).expanduser()
    uses = "unused", "recent", "hooked", "relay", "running"
    names = {use: f"{use}-{uuid4().hex}" for use in uses}
    for use, name in names.items():
        (folder / name / "bin").mkdir(parents=True)
        os.utime(folder / name, None if use == "recent" else (0, 0))
    (run_folder() / "launch").mkdir(parents=True)
    (run_folder() / "launch/settings.json").write_text(f"{folder}/{names['hooked']}/bin/python")
    write_atomic(data_folder() / "bin/session/team", f"exec {folder}/{names['relay']}/bin/python")
    env = {"PATH": f"{folder}/{names['running']}/bin"}
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env=env) as running:
        wait_for(psutil.Process(running.pid).environ)  # which is empty early in a start
        copies.tidy()
    assert {path.name for path in folder.iterdir()} == set(names.values()) - {names["unused"]}


def test_a_platform_without_psutil_is_named():
    with pytest.raises(Unreachable, match="big is a plan9-mips machine"):
        package.pack("big", "plan9-mips")


@pytest.mark.slow
@pytest.mark.parametrize("platform", sorted(set(package._WHEEL_TAGS) - {loader.platform()}))
def test_psutil_is_fetched_for_a_host_of_another_platform(platform):
    with zipfile.ZipFile(BytesIO(package.pack("big", platform))) as archive:
        (compiled,) = (name for name in archive.namelist() if name.endswith(".abi3.so"))
        start = archive.read(compiled)[:20]
    is_arm = platform.endswith(("arm64", "aarch64"))
    if platform.startswith("darwin"):
        assert start[:5] == b"\xcf\xfa\xed\xfe" + (b"\x0c" if is_arm else b"\x07")
    else:
        assert (start[:4], start[18]) == (b"\x7fELF", 183 if is_arm else 62)
