"""Where the team file is."""

import os
import subprocess
from pathlib import Path

from team.errors import Unreadable
from team.store.paths import Place, lobby

FILE_IN_ROOT = ".agents/team.yaml"
NOT_A_REPOSITORY = "not inside a git repository: run team from a project, or pass --file"


def find(file: str | None) -> Place:
    """The project of `--file`, else of the working folder. The file need not exist."""
    if file is not None:
        folder = Path(file).absolute().parent.resolve()
        return Place(
            folder.parent if folder.name == ".agents" else folder, folder / Path(file).name
        )
    # A seat may work in the lobby or in another checkout, so its launch tells it where its team is.
    if seat_file := os.environ.get("TEAM_FILE"):
        here = _from_folder(Path.cwd())
        return here if here and here.file.exists() else find(seat_file)
    seat_root = os.environ.get("TEAM_ROOT") if Path.cwd() == lobby().resolve() else None
    if place := _from_folder(Path(seat_root or Path.cwd())):
        return place
    raise Unreadable("not-a-repo", NOT_A_REPOSITORY)


def git_common_folder(folder: Path) -> Path | None:
    """The `.git` that a repository's checkouts share; None outside git."""
    command = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir"]
    try:
        answer = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return Path(os.fsdecode(answer.stdout.removesuffix(b"\n"))) if answer.returncode == 0 else None


def _from_folder(folder: Path) -> Place | None:
    if common := git_common_folder(folder):
        root = common.parent.resolve()
        return Place(root, root / FILE_IN_ROOT)
    file = folder.resolve() / FILE_IN_ROOT
    for path in (file.parent, file):
        if path.is_symlink():
            message = f"{path} is a symbolic link, which is not followed outside a git repository"
            raise Unreadable("file", message, "put the file itself there, or pass --file")
    return Place(folder.resolve(), file) if file.exists() else None
