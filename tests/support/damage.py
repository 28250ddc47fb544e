"""Single injuries to a file of evidence. Each one changes it."""

import os

from hypothesis import strategies as st


def flip_a_bit(path, number):
    data = bytearray(path.read_bytes())
    data[number // 8 % len(data)] ^= 1 << number % 8
    path.write_bytes(data)


def cut_short(path, number):
    os.truncate(path, number % path.stat().st_size)


def drop_a_record(path, number):
    lines = path.read_bytes().splitlines(keepends=True)
    del lines[number % len(lines)]
    path.write_bytes(b"".join(lines))


def repeat_a_record(path, number):
    lines = path.read_bytes().splitlines(keepends=True)
    lines.insert(number % len(lines), lines[number % len(lines)])
    path.write_bytes(b"".join(lines))


def swap_two_records(path, number):
    lines = path.read_bytes().splitlines(keepends=True)
    index = number % len(lines)
    lines[index - 1], lines[index] = lines[index], lines[index - 1]
    path.write_bytes(b"".join(lines))


def delete(path, _):
    path.unlink()


def replace_with_symlink(path, _):
    path.symlink_to(path.rename(path.with_name("moved")))


def replace_with_fifo(path, _):
    path.unlink()
    os.mkfifo(path)


def replace_with_folder(path, _):
    path.unlink()
    path.mkdir()


injuries = st.sampled_from(
    [flip_a_bit] * 6
    + [cut_short, drop_a_record, repeat_a_record, swap_two_records, delete]
    + [replace_with_symlink, replace_with_fifo, replace_with_folder]
)
numbers = st.integers(0, 1 << 16)


def mend(path, content):
    """Undo any injury."""
    path.with_name("moved").unlink(missing_ok=True)
    path.rmdir() if path.is_dir() else path.unlink(missing_ok=True)
    path.write_bytes(content)
