"""Our code as it is sent to a host, with a psutil that runs there. It is named by its hash."""

import hashlib
import io
import shutil
import sys
import tempfile
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from team.host import programs
from team.host.far import loader
from team.host.multiplexer import Unreachable
from team.store.files import make_private
from team.store.paths import data_folder
from team.text import excerpt

_OURS = Path(__file__).parents[2]
_DOWNLOAD_SECONDS = 60
# psutil has one wheel for each platform, whatever the version of Python.
_WHEEL_TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux_2_28_aarch64",
    "musl-x86_64": "musllinux_1_2_x86_64",
    "musl-aarch64": "musllinux_1_2_aarch64",
    "darwin-x86_64": "macosx_11_0_x86_64",
    "darwin-arm64": "macosx_11_0_arm64",
}


def name() -> str:
    digest = hashlib.sha256()
    for path, content in _own_files().items():
        digest.update(f"{path} {len(content)}\n".encode() + content)
    digest.update((_own_psutil() / "__init__.py").read_bytes())  # which holds its version
    return digest.hexdigest()[:16]


def pack(host: str, platform: str) -> bytes:
    psutil = _own_psutil() if platform == loader.platform() else _psutil_for(host, platform)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in (_own_files() | _files_in(psutil)).items():
            archive.writestr(path, content)
    return zipped.getvalue()


@cache  # so that a watch that outlives an upgrade goes on sending the code that it runs
def _own_files() -> dict[str, bytes]:
    return _files_in(_OURS)


def _files_in(package: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(package.rglob("*")) if path.parent.name != "__pycache__")
    return {str(p.relative_to(package.parent)): p.read_bytes() for p in paths if p.is_file()}


def _own_psutil() -> Path:
    spec = find_spec("psutil")
    assert spec and spec.origin
    return Path(spec.origin).parent


def _psutil_for(host: str, platform: str) -> Path:
    """Our version of psutil for another platform. pip fetches it once, from the user's index."""
    from importlib.metadata import version

    if (tag := _WHEEL_TAGS.get(platform)) is None:
        cause = f"{host} is a {excerpt(platform, 40)} machine, for which psutil is not built"
        raise Unreachable("platform", cause, "use a Linux or macOS host on x86-64 or ARM64")
    release = version("psutil")
    folder = make_private(data_folder() / "wheels") / f"psutil-{release}-{tag}"
    if not folder.is_dir():
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        pip = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--no-input", "--no-deps"]
        wheel = ["--only-binary=:all:", f"--platform={tag}", "--python-version=3.11"]
        command = [*pip, "--disable-pip-version-check", *wheel, f"--target={draft}"]
        done = programs.run([*command, f"psutil=={release}"], seconds=_DOWNLOAD_SECONDS, keep=4096)
        if done.status == 0 and not folder.is_dir():
            draft.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
        if not folder.is_dir():
            why = excerpt(done.errors.decode(errors="replace").strip().rpartition("\n")[2])
            cause = f"psutil for {host} ({platform}) could not be fetched: {why or 'pip timed out'}"
            raise Unreachable("platform", cause, "let pip reach its index from this machine, once")
    return folder / "psutil"
