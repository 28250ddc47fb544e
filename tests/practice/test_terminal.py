from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from team.practice.terminal import ESCAPE, Keys, Paste, wrap

TYPED = "é\x1b[A\x1b[200~one\rtwo 漢\r\nthree\x1b[201~\r".encode()


@given(st.sets(st.integers(1, len(TYPED) - 1)))
def test_keys_and_pastes_survive_any_split_of_the_input(cuts):
    edges, reader = [0, *sorted(cuts), len(TYPED)], Keys()
    keys = [key for start, end in pairwise(edges) for key in reader.feed(TYPED[start:end])]
    assert keys == ["é", "\x1b[A", "one\ntwo 漢\nthree", "\r"]
    assert [isinstance(key, Paste) for key in keys] == [False, False, True, False]


def test_escape_is_a_key_once_nothing_follows():
    reader = Keys()
    assert (reader.feed(b"\x1b"), reader.feed(b"")) == ([], [ESCAPE])


def test_rows_wrap_by_cells_and_show_no_controls():
    assert wrap("漢字漢\n\x1bab", 5) == ["漢字", "漢", " ab"]
