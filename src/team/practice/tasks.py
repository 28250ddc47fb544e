"""The practice agent's way with a task: it follows the script in the brief. `--help` has it."""

import json
import os
import subprocess
import sys
from pathlib import Path

_REWORK = "rework: "


def do_task() -> str:
    """Build or review the task that this seat has, and return what there is to say."""
    if (shown := _team("task", "show", "--json")).returncode:
        return "done"
    task = json.loads(shown.stdout)
    lines = [task["title"], *task["brief"].splitlines()]
    has_come_back = bool(task["reworks"] or task["feedback"])
    if task["state"] == "review":
        why = next((line[7:] for line in lines if line.startswith("reject ")), None)
        verdict = ["reject", task["name"], "--", why] if why and not has_come_back else ["accept"]
        return _said(_team("task", *verdict))
    if has_come_back:
        lines = [line.removeprefix(_REWORK) for line in lines if line.startswith(_REWORK)] or lines
    try:
        edits = [line for line in lines if _edit(Path(task["folder"]), line)]
    except (OSError, ValueError) as error:
        return f"I can't do that: {error}"
    return _said(_team("task", "done")) if edits else "The brief has no line that I can follow."


def _edit(folder: Path, line: str) -> bool:
    """Whether the line was an edit."""
    verb, name, text, *_ = *line.split(" ", 2), "", ""
    if verb not in ("write", "remove") or not name:
        return False
    if not (path := (folder / name).resolve()).is_relative_to(folder):
        raise ValueError(f"{name} is outside the worktree")
    if verb == "remove":
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n", encoding="utf-8")
    return True


def _team(*words: str) -> subprocess.CompletedProcess[str]:
    relay = os.environ.get("TEAM_RELAY")  # it stands for `team` on a far host
    command = [relay, *words] if relay else [sys.executable, "-P", "-m", "team", *words]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def _said(result: subprocess.CompletedProcess[str]) -> str:
    return (result.stdout + result.stderr).strip()
