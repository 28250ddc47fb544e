"""The first program on a host: install our code if it is not there yet, and start the far end.

It is sent as text, so it imports nothing of ours. Each copy of the code is a virtual environment,
so that hooks and tools run there by `python -m`, as they do on the owner's machine.
"""

import os
import signal
import sys

CODE_FOLDER = "~/.local/state/team/code"
_PATIENCE_SECONDS = 120


def platform() -> str:
    """What a compiled module must have been built for."""
    import sysconfig

    is_musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
    return f"{'musl' if is_musl else sys.platform}-{os.uname().machine}"


def install(folder: str, zipped: bytes) -> None:
    """Unpack beside `folder` and rename, so that it is whole or absent."""
    import io
    import shutil
    import tempfile
    import venv
    import zipfile

    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    draft = tempfile.mkdtemp(prefix="draft-", dir=os.path.dirname(folder))
    try:
        venv.create(draft, symlinks=True)
        version = f"python{sys.version_info[0]}.{sys.version_info[1]}{'t' * ('t' in sys.abiflags)}"
        zipfile.ZipFile(io.BytesIO(zipped)).extractall(f"{draft}/lib/{version}/site-packages")
        try:
            os.rename(draft, folder)
        except OSError:
            if not os.path.exists(python_in(folder)):  # or else another loader has won
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def python_in(folder: str) -> str:
    return f"{folder}/bin/python"


def main(mark: str, code: str, *arguments: str) -> None:
    import zlib

    signal.alarm(_PATIENCE_SECONDS)  # a link that is cut now would leave us waiting for ever
    # Hosts may share a home, and a host may get another Python.
    interpreter = f"{os.path.realpath(sys.executable)} {sys.version_info[:2]} {platform()}"
    folder = f"{os.path.expanduser(CODE_FOLDER)}/{code}-{zlib.crc32(os.fsencode(interpreter)):08x}"
    try:
        if not os.path.isdir(folder):
            print(f"\n{mark} send {platform()}", flush=True)
            install(folder, sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))
        os.utime(folder)  # which keeps it from being tidied away
        python = python_in(folder)
        os.execv(python, [python, "-I", "-Xutf8", "-m", "team.host.far.server", mark, *arguments])
    except OSError as error:
        print(f"\n{mark} unwritable {error}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
