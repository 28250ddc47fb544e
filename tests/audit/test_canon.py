import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.audit.canon import Malformed, PastCap, canon, parse
from team.audit.scan import bulk_reading

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(values, st.booleans())
def test_any_spelling_parses_to_the_same_canon(value, escaped):
    loose = json.dumps(value, indent=1, ensure_ascii=escaped) + "\r\n"
    assert canon(parse(loose.encode())) == json.dumps(value, sort_keys=True, separators=(",", ":"))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" ",
        b"\xef\xbb\xbf{}",
        b"{}{}",
        b"{}\x0c",
        b"[-Infinity]",
        b'"\xed\xa0\x80"',
        b'[{"a":1,"\\u0061":2}]',
        b'"\t"',
        "{}".encode("utf-16"),
    ],
)
def test_refused(data):
    with pytest.raises(Malformed):
        parse(data)


def test_only_brackets_outside_strings_nest():
    assert parse(b"[" * 128 + b'"\\"[[["' + b"]" * 128)
    assert parse(b"[" + b"{}," * 500 + b"[]]")
    with pytest.raises(PastCap):
        parse(b'["\\\\",' + b"[" * 128 + b"]" * 129)


@given(st.text('[]{}"\\a\n'))
def test_no_string_changes_the_depth(text):
    string = json.dumps(text).encode()
    assert parse(b"[%b,%b]" % (string, b"[" * 127 + string + b"]" * 127))
    with pytest.raises(PastCap):
        parse(b"[%b,%b]" % (string, b"[" * 128 + b"]" * 128))


def test_integers_are_exact_up_to_their_cap():
    with bulk_reading():
        assert canon(parse(b"7" * 5000)) == "7" * 5000
        with pytest.raises(PastCap, match="more than 20000 digits"):
            parse(b"7" * 500_000)
