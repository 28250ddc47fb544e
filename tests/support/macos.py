"""A Linux that answers `team` as macOS does, going by psutil's source and tracker.

The sandbox's own processes are real, and are the user's. Every other process is shown as root's
setuid `login`, so no signal can leave the sandbox.
"""

import errno
import os
import site
import sys
from pathlib import Path

import psutil

_SYSCTL = """#!/bin/sh
[ "$*" = "-n kern.memorystatus_level" ] && exec cat "$HOME/memorystatus_level"
"""


def install(box):
    """Give the sandbox a `team` that runs on the double, as do its watch and its hooks."""
    prefix = box.base / "macos"
    packages = prefix / "lib/python{}.{}/site-packages".format(*sys.version_info)
    packages.mkdir(parents=True)
    (prefix / "bin").mkdir()
    (python := prefix / "bin/python").symlink_to(sys.executable)
    (prefix / "pyvenv.cfg").write_text(f"home = {Path(sys.executable).resolve().parent}\n")
    (packages / "macos.py").symlink_to(__file__)
    (packages / "macos.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})\n"
        f"import macos; macos.pretend({str(box.home)!r})\n"
    )
    box.program("sysctl", _SYSCTL)
    (box.home / "memorystatus_level").write_text("61\n")
    return box.program("team", f'#!/bin/sh\nexec {python} -P -m team "$@"\n')


def pretend(home):
    """Change this process's psutil and os."""
    if psutil.MACOS:
        return
    linux = psutil._psplatform
    real, real_pids, real_getsid, real_kill = linux.Process, linux.pids, os.getsid, os.kill

    def is_users(pid):
        try:
            return pid == os.getpid() or (pid > 1 and real(pid).environ().get("HOME") == home)
        except (psutil.Error, OSError):
            return False

    def is_zombie(pid):
        try:
            return pid > 0 and real(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def private(name):
        def answer(self, *words):
            if is_zombie(self.pid):
                raise psutil.ZombieProcess(self.pid)
            if is_users(self.pid):
                return getattr(real, name)(self, *words)
            self.status()  # it may be gone
            if name in ("cmdline", "environ") and self.pid % 3 == 0:  # psutil#2854, in 7.2.2
                raise SystemError(f"<built-in function proc_{name}> returned a result with an exc")
            if name in ("cmdline", "environ") and self.pid % 3 == 1:  # psutil#2708, before it
                raise OSError(0, "Undefined error: 0 (originated from sysctl(KERN_PROCARGS2))")
            raise psutil.AccessDenied(self.pid)

        return answer

    class Process(real):
        cmdline, environ, cwd, exe, net_connections = map(
            private, ("cmdline", "environ", "cwd", "exe", "net_connections")
        )

        def name(self):
            if self.pid <= 1:
                return ("kernel_task", "launchd")[self.pid]
            name = super().name()
            return name if is_users(self.pid) else "login"

        def ppid(self):
            if self.pid <= 1:
                return 0
            parent = super().ppid()
            return parent if is_users(self.pid) else 1

        def status(self):
            return super().status() if self.pid else psutil.STATUS_RUNNING

        def create_time(self, monotonic=False):
            return super().create_time(monotonic) if self.pid else psutil.boot_time()

    def getsid(pid):
        if is_zombie(pid):
            raise ProcessLookupError(errno.ESRCH, "No such process")
        return real_getsid(pid)  # for the kernel's pid, 0, that is the caller's own session

    def kill(pid, number):
        real_kill(pid, 0)
        if number and not is_users(pid):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        real_kill(pid, number)

    def statistics():
        if Path(home, "host_statistics_fails").exists():  # psutil#2853
            raise RuntimeError("host_statistics64(HOST_VM_INFO64) syscall failed")

    memory, swap = psutil.virtual_memory(), psutil.swap_memory()
    compressed = memory._replace(percent=82.0, available=int(memory.total * 0.18))
    psutil.virtual_memory = lambda: statistics() or compressed
    psutil.swap_memory = lambda: statistics() or swap
    psutil.LINUX, psutil.MACOS, psutil.OSX = False, True, True
    linux.Process, linux.pids = Process, lambda: [0, *real_pids()]
    os.getsid, os.kill = getsid, kill
    sys.addaudithook(_hide_proc)


def _hide_proc(event, arguments):
    """Only psutil itself, which is Linux's underneath, still finds /proc."""
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc/"):
        frame = sys._getframe()
        while frame and not frame.f_globals.get("__name__", "").startswith("psutil"):
            frame = frame.f_back
        if frame is None:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", arguments[0])
