"""A container image with a shell, tmux, git and Python, made of this machine's own files."""

import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

IMAGE = "test.invalid/seat:1"
HOME = "/home/seat"
_PYTHON = Path("/usr/bin/python3").resolve()
_LIBRARY = Path("/usr/lib", _PYTHON.name)
_FOLDERS = [_LIBRARY, "/lib/terminfo", "/usr/lib/locale/C.utf8"]
_UNUSED = re.compile(r"/(config-3|test$|sitecustomize)")
_LINKED_BY_WHEELS = ["libpthread.so.0", "libdl.so.2", "librt.so.1"]  # `ldd` names none of them


def write(archive, busybox):
    """Write the image as `docker save` would."""
    layer = _layer(busybox)
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
        "config": {
            "User": "1000",
            "WorkingDir": HOME,
            "Env": ["PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"],
            # The node also runs this image to hold each pod's namespaces open.
            "Cmd": ["/bin/sh", "-c", "trap exit TERM; while :; do sleep 3600 & wait; done"],
        },
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    with tarfile.open(archive, "w") as tar:
        _add(tar, "layer.tar", layer)
        _add(tar, "config.json", json.dumps(config).encode())
        _add(tar, "manifest.json", json.dumps(manifest).encode())


def _layer(busybox):
    programs = {f"usr/bin/{name}": shutil.which(name) for name in ("tmux", "git", "bash", "env")}
    programs |= {"usr/bin/python3": _PYTHON, "bin/sh": "/bin/sh"}
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as tar:
        for name, path in (programs | {"bin/busybox": busybox}).items():
            tar.add(path, name)
        for path in [*_FOLDERS, *_libraries([*programs.values(), *_LIBRARY.glob("*/*.so")])]:
            tar.add(path, filter=lambda entry: None if _UNUSED.search(entry.name) else entry)
        applets = subprocess.check_output([busybox, "--list"], text=True).split()
        for name in set(applets) - {"busybox", "sh"}:
            _add(tar, f"bin/{name}", type=tarfile.SYMTYPE, linkname="busybox")
        _add(tar, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
        _add(tar, HOME.lstrip("/"), type=tarfile.DIRTYPE, mode=0o755, uid=1000)
        _add(tar, "etc/passwd", f"seat:x:1000:1000::{HOME}:/bin/sh\n".encode())
    return layer.getvalue()


def _libraries(binaries):
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    linked = set(re.findall(r"(/\S+) \(0x", listing))
    libc = next(Path(path) for path in linked if "/libc.so" in path)
    return sorted(linked | {str(libc.with_name(name)) for name in _LINKED_BY_WHEELS})


def _add(tar, name, content=b"", **fields):
    entry = tarfile.TarInfo(name)
    for field, value in (fields | {"size": len(content)}).items():
        setattr(entry, field, value)
    tar.addfile(entry, io.BytesIO(content))
