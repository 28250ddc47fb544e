import pytest

from team.roster import patterns


@pytest.mark.parametrize(
    ("pattern", "found", "not_found"),
    [
        (r"\bT-\d+$", "éT-12", "T-١٢"),
        (r"a$", "a", "a\n"),
        (r"(?<word>\w+) \k<word>", "no no", "no yes"),
        (r"(?<=a+)b", "aab", "b"),
        (r"a\sb", "a\xa0b", "ab"),
        (r"a[^]b", "a\nb", "ab"),
        (r"a|[]", "a", "[]"),
        (r"\Ax\p", "Axp", "x"),
        (r"a{,2}", "a{,2}", "aa"),
        (r"a{e<=1}", "a{e<=1}", "b"),
        (r"[[:digit:]]", "d]", "1"),
        (r"^[\w-.]+$", "a-b.c", "a b"),
        (r"[a-c\]-]\cJ\/", "]\n/", "d\n/"),
    ],
)
def test_a_pattern_means_what_it_does_in_javascript(pattern, found, not_found):
    assert patterns.problem(pattern) is None
    assert patterns.compile(pattern).search(found)
    assert not patterns.compile(pattern).search(not_found)


@pytest.mark.parametrize(
    "pattern",
    ["(", "[a", "a\\", "*a", "a++", "(?i)a", "(?P<n>a)", "[z-a]", "(a{9999}){9999}", "(" * 9000],
    ids=lambda pattern: pattern[:20],
)
def test_a_malformed_pattern(pattern):
    assert patterns.problem(pattern)
