"""A `kubectl` whose pods are folders, and whose `exec` runs the command on this machine."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

RUNNING = {"phase": "Running", "containerStatuses": [{"name": "seat", "state": {"running": {}}}]}
HOST = {"kubernetes": {"context": "work", "namespace": "agents", "image": "example/agents:1"}}


def waiting(reason, message=None):
    state = {"waiting": {"reason": reason, "message": message}}
    return {"phase": "Pending", "containerStatuses": [{"name": "seat", "state": state}]}


def restarted(reason, code, state=None):
    container = {"name": "seat", "restartCount": 1, "state": state or {"running": {}}}
    last = {"lastState": {"terminated": {"reason": reason, "exitCode": code}}}
    return {"phase": "Running", "containerStatuses": [container | last]}


class StandInCluster:
    """The cluster that `HOST` names. Its pods have the sandbox's `bin` on their PATH."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def of(cls, box):
        (folder := box.base / "cluster").mkdir()
        (folder / "bin").symlink_to(box.bin)
        script = f'#!/bin/sh\nexec {sys.executable} -I -S {__file__} {folder} "$@"\n'
        box.program("kubectl", script)
        return cls(folder)

    def set(self, **settings):
        """`status` of new pods, a `refusal` to make them, an `outage`, or the rights `lacking`."""
        _write(self.folder / "settings", self.settings | settings)

    @property
    def settings(self):
        path = self.folder / "settings"
        return json.loads(path.read_text()) if path.exists() else {}

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def pods(self):
        """By seat."""
        found = {}
        for path in self.folder.glob("*.pod"):
            with suppress(FileNotFoundError):
                pod = json.loads(path.read_text())
                found[pod["metadata"]["annotations"]["team.seat"]] = pod
        return found

    def home(self, seat):
        return self.folder / self.pods[seat]["metadata"]["uid"]

    def become(self, seat, status):
        """Give the pod this status, and end its processes. None deletes it."""
        pod, home = self.pods[seat], self.home(seat)
        path = self.folder / f"{pod['metadata']['name']}.pod"
        _write(path, pod | {"status": status}) if status else path.unlink()
        for variables in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"HOME={home}".encode() in variables.read_bytes().split(b"\0"):
                    os.kill(int(variables.parent.name), signal.SIGKILL)

    def hand_over(self, box):
        """Make no more pods, and leave the processes of all for the sandbox to end."""
        self.set(outage=True)
        box.homes += self.folder.iterdir()

    def serve(self, words):
        with open(self.folder / "calls", "a") as calls:
            calls.write(json.dumps(words) + "\n")
        settings = self.settings
        match [word for word in words if not word.startswith(("--context=", "--namespace="))]:
            case ["config", *_]:
                print("work")
            case _ if settings.get("outage"):
                sys.exit("Unable to connect to the server: net/http: TLS handshake timeout")
            case ["auth", "can-i", verb, kind, part]:
                right = f"{verb} {kind}/{part.partition('=')[2]}".rstrip("/")
                print("no" if right in settings.get("lacking", ()) else "yes")
            case ["get", "pods", selector, _]:
                label = tuple(selector.split("=")[1:])
                ours = [p for p in self.pods.values() if label in p["metadata"]["labels"].items()]
                print(json.dumps({"items": ours}))
            case ["get", "events", *_]:
                print(json.dumps({"items": []}))
            case ["create", *_] if settings.get("refusal"):
                sys.exit(f"Error from server (Forbidden): {settings['refusal']}")
            case ["create", "--raw", path, *_]:
                if "dryRun" not in path:
                    self._create(json.load(sys.stdin), settings.get("status") or RUNNING)
            case ["delete", "--raw", path, *_]:
                metadata = self._named(path.rpartition("/")[2])
                if json.load(sys.stdin)["preconditions"]["uid"] != metadata["uid"]:
                    sys.exit("Error from server (Conflict): the object has another uid")
                self.become(metadata["annotations"]["team.seat"], None)
            case ["exec", *rest]:
                split = rest.index("--")
                self._exec(self._named(rest[split - 1])["uid"], rest[split + 1 :])
            case _:
                sys.exit("error: unknown command")

    def _create(self, pod, status):
        if (path := self.folder / f"{pod['metadata']['name']}.pod").exists():
            sys.exit("Error from server (AlreadyExists): the pod already exists")
        pod["metadata"]["uid"] = uid = os.urandom(4).hex()
        (self.folder / uid).mkdir()
        _write(path, pod | {"status": status})

    def _named(self, name):
        if not (path := self.folder / f"{name}.pod").exists():
            sys.exit(f'Error from server (NotFound): pods "{name}" not found')
        return json.loads(path.read_text())["metadata"]

    def _exec(self, uid, command):
        command = [word.replace("/team/home", str(self.folder / uid)) for word in command]
        path = (
            f"{self.folder}/bin:/usr/bin:/bin:{os.path.dirname(os.path.realpath(sys.executable))}"
        )
        os.execve(command[0], command, {"TEAM_POD": uid, "PATH": path, "LANG": "C.UTF-8"})


def _write(path, value):
    (draft := path.with_suffix(f".{os.getpid()}")).write_text(json.dumps(value))
    draft.replace(path)


if __name__ == "__main__":
    StandInCluster(sys.argv[1]).serve(sys.argv[2:])
