"""What a shell deals in: its own names, the programs on its PATH, and variables."""

import os

SHELLS = frozenset({"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"})
_SECRET_WORDS = frozenset(
    {"TOKEN", "KEY", "SECRET", "PASSWORD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "HEADERS"}
)


def find_program(name: str, path: str | None = None) -> str | None:
    """`shutil.which`, without that module's slow import."""
    for folder in os.get_exec_path(None if path is None else {"PATH": path}):
        file = os.path.abspath(os.path.join(folder, name))
        if os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    return None


def sounds_secret(variable: str) -> bool:
    """Whether a variable's name says that its value is a secret."""
    return not _SECRET_WORDS.isdisjoint(variable.split("_"))
