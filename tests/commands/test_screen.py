import pytest

from tests.screens.captures import FOLDER

STREAMING = FOLDER / "codex/0.157.0/working--streaming--53x23.ansi"
FRESH = FOLDER / "claude-code/2.1.358/idle--placeholder--53x23.ansi"


def test_a_capture_is_read_with_no_team_file(box):
    result = box.team("screen", "--cli", "claude-code", FRESH, "--cursor", "2,20", cwd=box.home)
    assert result.session == (
        "reading: idle\nfree: yes\nmodel: Claude Opus 5.6\nrule: empty-box\nexit 0\n"
    )


def test_the_title_and_the_cursor_count(box):
    def read(*flags):
        document = box.team("screen", "--cli", "codex", STREAMING, "--json", *flags).json
        return [document[field] for field in ("reading", "free", "model", "rule")]

    assert read("--title", "⠼ beacon") == ["working", False, "GPT Astra 6", "spinner-title"]
    assert read("--title", "") == read("--title", "-zsh") == read()  # as after a CLI has exited
    assert read("--cursor", "0,0") == ["unknown", False, "GPT Astra 6", "cursor-outside-box"]


def test_a_bom_and_crlf_change_nothing(box):
    box_only = FRESH.read_bytes().split(b"\n", 19)[-1]
    (box.root / "saved").write_bytes(b"\xef\xbb\xbf" + box_only.replace(b"\n", b"\r\n"))
    assert box.team("screen", "--cli", "claude-code", "saved", "--json").json["reading"] == "idle"


def test_an_unknown_screen_says_what_to_do(box):
    result = box.team("screen", "--cli", "gemini", FRESH)
    assert result.out.startswith("reading: unknown\nfree: no\n")
    assert "`team doctor`" in result.out


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        (["--cli", "codx"], b"", 'did you mean "codex"'),
        (["--cli", "codex", "--cursor", "3"], b"", "--cursor takes a column and a row"),
        (["--cli", "codex"], None, "can't read saved: No such file"),
        (["--cli", "codex"], b"\xff\xfe", "saved is not UTF-8 text"),
        (["--cli", "codex"], b"\n" * 1001, "over 1000 rows"),
        (["--cli", "codex"], b"x" * 5_000_000, "over 4 MB"),
    ],
    ids=["cli", "cursor", "missing", "encoding", "tall", "large"],
)
def test_bad_input_is_named(box, words, content, message):
    if content is not None:
        (box.root / "saved").write_bytes(content)
    result = box.team("screen", "saved", *words)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
