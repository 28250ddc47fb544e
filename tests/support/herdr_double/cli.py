"""The double's command line: sessions, the server, and the commands that our plans print."""

import json
import os
import re
import shutil
import socket
import sys
import time
from pathlib import Path

from tests.support.herdr_double.versions import VERSIONS


def main(settings):
    version = VERSIONS[settings["number"]]._replace(**settings)
    words, name = sys.argv[1:], os.environ.get("HERDR_SESSION", "default")
    if words[:1] == ["--session"]:
        name, words = words[1], words[2:]
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", name):
        _fail("error: session name may only contain ASCII letters, numbers, '.', '_' and '-'", 2)
    match words:
        case ["--version"]:
            print("herdr", version.number)
        case ["server"]:
            _serve(version, name)
        case ["session", "list", "--json"]:
            names = sorted(path.name for path in _folder("default").glob("sessions/*"))
            _print({"sessions": [_describe(name) for name in ["default", *names]]})
        case ["session", "stop", name]:
            _stop(name)
        case ["session", "delete", name]:
            _delete(name)
        case ["session", "attach", name]:
            print(f"attached to {name}")
        case ["pane", "run", pane, text]:
            _ask(name, "pane.send_input", pane_id=pane, text=text, keys=["Enter"])
        case ["workspace", "create", "--cwd", cwd, "--label", label, "--no-focus"]:
            _print(_ask(name, "workspace.create", cwd=cwd, label=label))
        case ["workspace", "close", workspace]:
            _print(_ask(name, "workspace.close", workspace_id=workspace))
        case ["agent", "rename", target, new_name]:
            _print(_ask(name, "agent.rename", target=target, name=new_name))
        case _:
            _fail(f"the herdr double has no such command: {words}", 2)


def _folder(name):
    base = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "herdr"
    return base if name == "default" else base / "sessions" / name


def _describe(name):
    folder = _folder(name)
    facts = {"name": name, "default": name == "default", "running": _is_running(name)}
    return facts | {"session_dir": str(folder), "socket_path": str(folder / "herdr.sock")}


def _is_running(name):
    path = _folder(name) / "herdr.sock"
    with socket.socket(socket.AF_UNIX) as connection:
        return path.exists() and connection.connect_ex(str(path)) == 0


def _serve(version, name):
    from tests.support.herdr_double.server import Server

    folder = _folder(name)
    if _is_running(name):
        _fail(f"error: herdr server is already running\napi socket: {folder}/herdr.sock")
    folder.mkdir(parents=True, exist_ok=True)
    if not version.old:
        os.environ["HERDR_BIN_PATH"] = sys.argv[0]
    Server(version, name, folder).serve()


def _stop(name):
    if not _is_running(name):
        _refuse("session_stop_failed", f"session {name} is not running or cannot be reached")
    _ask(name, "server.stop")
    while _is_running(name):
        time.sleep(0.025)
    print(f"stopped session {name}")


def _delete(name):
    if name == "default":
        _refuse("session_delete_failed", "deleting the default session is not supported")
    if _is_running(name):
        _refuse("session_delete_failed", f"session {name} is running; stop it before deleting")
    shutil.rmtree(_folder(name), ignore_errors=True)
    print(f"deleted session {name}")


def _ask(session, method, /, **params):
    request = {"id": f"cli:{method.replace('.', ':')}", "method": method, "params": params}
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(str(_folder(session) / "herdr.sock")):
            _refuse("server_not_running", "no herdr server is running")
        connection.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(connection.makefile("rb").readline())
    if "error" in reply:
        _fail(json.dumps(reply))
    return reply


def _print(document):
    print(json.dumps(document, sort_keys=True, separators=(",", ":")))


def _refuse(code, message):
    _fail(json.dumps({"error": {"code": code, "message": message}}))


def _fail(text, status=1):
    print(text, file=sys.stderr)
    sys.exit(status)
