import errno
import os
import shutil
from pathlib import Path

import pytest

from team.worktrees import rescue


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.fixture
def build(tmp_path):
    (folder := tmp_path / "build").mkdir()
    (folder / "notes").write_text("mine\n")
    (folder / "link").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    return folder


@pytest.fixture
def other_volume(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "rename", failing(errno.EXDEV))
    return tmp_path / "rescued"


def test_a_move_across_volumes_takes_all_that_holds_anything(build, other_volume):
    rescue.move({"build": build}, other_volume)
    assert (other_volume / "build/notes").read_text() == "mine\n"
    assert os.readlink(other_volume / "build/link") == "nowhere"
    assert not build.exists()


def test_a_full_disk_leaves_the_original_and_no_part_of_a_copy(build, other_volume, monkeypatch):
    monkeypatch.setattr(shutil, "copy2", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="No space left"):
        rescue.move({"build": build}, other_volume)
    assert (build / "notes").exists()
    assert not other_volume.exists()


def test_nothing_that_was_rescued_is_written_over(build, tmp_path):
    for text in ("first", "second"):
        (build / "notes").write_text(text)
        rescue.move({"notes": build / "notes"}, tmp_path / "rescued")
    assert sorted(path.read_text() for path in tmp_path.glob("rescued/*")) == ["first", "second"]
