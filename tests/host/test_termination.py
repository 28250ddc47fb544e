"""Which processes of a tree are ended, and which are left to the owner."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from team.host import processes, termination
from tests.support.sandbox import wait_for

# Does what each argument says, in order, and then writes its pid to the file that the last names.
PROGRAM = """
import os, signal, socket, subprocess, sys, time
held = []
for word in sys.argv[1:-1]:
    if word == "detach":
        os.setsid()
    elif word == "stubborn":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    elif word == "tcp":
        held.append(socket.create_server(("127.0.0.1", 0)))
    elif word == "unix":
        held.append(socket.create_server(f"{os.getpid()}.sock", family=socket.AF_UNIX))
    elif word == "--daemon":
        pass
    elif word == "pair":
        held.append(socket.socketpair())
    else:
        steps = word.split("+") if "+" in word else []
        subprocess.Popen([sys.executable, "-IS", sys.argv[0], *steps, word])
with open(sys.argv[-1], "w") as file:
    file.write(str(os.getpid()))
time.sleep(600)
"""


@pytest.fixture
def tree(tmp_path):
    """Starts a root that does `words`. Gives its tree, and each process by its word."""
    (tmp_path / "program").write_text(PROGRAM)
    roots, members = [], []

    def start(*words, names):
        command = [sys.executable, "-IS", "program", *words, "root"]
        roots.append(root := subprocess.Popen(command, cwd=tmp_path, start_new_session=True))
        files = [tmp_path / name for name in ("root", *names)]
        wait_for(lambda: all(file.exists() and file.read_text() for file in files))
        members.extend(*processes.trees([root.pid]))
        named = {file.name: processes.identify(int(file.read_text())) for file in files}
        return termination.Tree(members, [root.pid]), named

    yield start
    termination.send_signal(members, signal.SIGKILL)
    for root in roots:
        root.wait()


def alive(named):
    return {name for name, process in named.items() if processes.is_alive(process)}


def test_only_daemons_are_spared(tree):
    ours = ["pair+tcp", "pair+unix", "detach+pair", "pair+--daemon"]
    daemons = ["detach+tcp", "detach+unix", "detach+unix+work", "detach+--daemon", "unix+--daemon"]
    whole, named = tree("unix", *ours, *daemons, names=[*ours, *daemons, "work"])
    assert termination.end([whole]) == [[]]
    assert alive(named) == {*daemons, "work"}
    assert termination.kill(whole.members) == [] and not alive(named)


def test_the_cli_is_ended_though_it_has_detached_serves_and_ignores_sigterm(tree):
    cli = "detach+unix+stubborn"
    whole, named = tree(cli, names=[cli])
    assert termination.end([whole._replace(roots=[named["root"].pid, named[cli].pid])]) == [[]]
    assert not alive(named)


def test_we_never_signal_ourselves_or_a_process_above_us(monkeypatch):
    sent = []
    monkeypatch.setattr(os, "kill", lambda *words: sent.append(words))
    pids = [os.getpid(), *(each.pid for each in processes.ancestors(os.getppid()))]
    termination.send_signal(map(processes.identify, pids), signal.SIGCONT)
    assert sent == []


def test_a_terminal_is_known_though_it_was_made_after_the_first_question():
    enter = "import os; os.login_tty(0); print(flush=True); input()"
    with ExitStack() as stack:
        for _ in range(3):
            person, terminal = os.openpty()
            stack.callback(os.close, terminal), stack.callback(os.close, person)
            child = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", enter], stdin=terminal)
            )
            stack.callback(child.kill)
            os.read(person, 1)
            assert processes.has_terminal(processes.identify(child.pid))
