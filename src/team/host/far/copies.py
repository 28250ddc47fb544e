"""Remove the copies of our code that nothing on this host uses any more."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from team.host.far.loader import CODE_FOLDER
from team.store.paths import data_folder, run_folder

_UNUSED_SECONDS = 24 * 3600  # the loader touches a copy before it starts a far end in it
_LONGEST_FILE_BYTES = 1 << 20


def tidy() -> None:
    with suppress(OSError):
        copies = set(Path(CODE_FOLDER).expanduser().iterdir()) - {Path(sys.prefix)}
        old = [copy for copy in copies if copy.stat().st_mtime < time.time() - _UNUSED_SECONDS]
        mentions = "\n".join(_mentions()) if old else ""
        for copy in old:
            if copy.name not in mentions:  # renamed first, so that half a copy never counts as one
                shutil.rmtree(copy.rename(copy.with_name(f"old-{os.urandom(4).hex()}")))


def _mentions() -> Iterator[str]:
    """Where a copy that is in use is named: by a process, a launch's hooks or the seats' `team`."""
    import psutil

    for process in psutil.process_iter(["cmdline", "environ"]):
        yield from process.info["cmdline"] or ()
        yield (process.info["environ"] or {}).get("PATH", "")
    for file in (*run_folder().glob("*/*"), *data_folder().glob("bin/*/team")):
        with suppress(OSError):
            if file.is_file() and file.stat().st_size < _LONGEST_FILE_BYTES:
                yield file.read_text(errors="replace")
