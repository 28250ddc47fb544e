"""The absolute `trust` block that replaces an older file's relative entries."""

import json
from collections.abc import Iterator
from pathlib import Path

from team.roster import placement, trust
from team.roster.model import Team
from team.store.paths import Place, lobby, tilde


def advice(team: Team, place: Place) -> str | None:
    """The block to paste into the file.

    None once the file has absolute entries. Every line but the first is indented.
    """
    if not trust.is_legacy(team):
        return None
    sources = {lobby(): ["the lobby, where worktree seats start"]}
    for folder, source in _needed(team, place):
        sources.setdefault(folder, []).append(source)
    faults = {folder: placement.entry_fault(folder, place) for folder in sources}
    state = "holds relative entries" if team.trust else "is absent"
    lines = [f"`trust` {state}, and `up` and `add` need absolute ones: write this, then approve it"]
    lines += ["trust:", *(f"  - {_yaml(folder)}" for folder in sources if not faults[folder])]
    for folder, fault in faults.items():
        origin = "; ".join(dict.fromkeys(sources[folder]))
        if fault:
            lines.append(f"# {tilde(folder)} ({origin}) {fault}: choose another folder")
        else:
            lines.append(f"# {tilde(folder)}: {origin}")
    return "\n      ".join(lines)


def _needed(team: Team, place: Place) -> Iterator[tuple[Path, str]]:
    yield place.root, "the project root"
    if worktrees := trust.worktrees_folder(team, place):
        yield worktrees, "from workspace.path"
    for seat in team.seats.values():
        if not (folder := trust.from_root(place, seat.cwd)).is_relative_to(place.root):
            yield folder, f"from the cwd of {seat.name}"
    for entry in team.trust:
        yield trust.folder_of(entry, place), f'replaces "{entry}"'


def _yaml(folder: Path) -> str:
    path = tilde(folder)
    return json.dumps(path, ensure_ascii=False) if " #" in path or ":" in path else path
