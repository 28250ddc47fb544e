"""Whatever the text and the size of the pane, it reaches the model once and alone."""

import base64
import random
import re
import unicodedata
from collections import Counter

import pytest

from tests.real_clis.test_turns import press_escape
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
KINDS = {
    "combining": ["re\u0301sume\u0301.pdf", "Z\u0351\u036b\u0343a\u0317lgo", "हिन्दी में", "น้ำที่นี่"],
    "right to left": ["שלום עולם 12", "مرحبا بالعالم (3)", "می\u200cخواهم"],
    "wide": [
        "日本語のテキスト、です。" * 3,
        "한국어 문장",
        "Привет, мир",
        "Ελληνικά ½ “quoted” — x",
    ],
    "emoji": ["👨\u200d👩\u200d👧 🇫🇷", "❤\ufe0f ✅ 1\ufe0f\u20e3", "👍🏽" * 30, "𝔘𝔫𝔦 🫩"],
    "image": ["look at\n{image}\nplease", "{image}", "'{image}'\n{image} {image}\nboth"],
    "marks": [
        "─" * 60 + "\n❯ 1. Yes\n" + "─" * 60,
        "[Pasted text #1 +3 lines] [Pasted Content 1001 chars] [Image #1]",
        "› Ask Codex to do anything\n  ? for shortcuts",
        "Do you want to proceed?\n❯ 1. Yes\n  2. No\nesc to interrupt",
        "✻ Crafting… ┃ ╹▀▀▀ ⠁⠂ ↑ 3 more",
        " > Type your message or @path/to/file",
        "/exit\n!touch marker\n# note",
    ],
    "long": ["x" * 730, "word " * 60, "y" * 5000, "row\n" * 40, "a b " * 4000],
    "blank": [
        "a\tb\t\tc",
        "a\n\n\n\n\n\n\nb",
        "zero\u200bwidth\u2060 no\u00a0break",
        "a" + " " * 90 + "b",
    ],
    "mention": ["read @notes.txt first", "@nobody", "ends in \\", "costs $", "$HOME `id`"],
}
SIZES = [(40, 8), (200, 50), (53, 23), (80, 24), (120, 10)]


def awkward_texts(seed, count):
    """Each kind in turn, alone or with others around it, and a size for each."""
    dice, kinds = random.Random(seed), list(KINDS.values())
    for number in range(count):
        others = [dice.choice(dice.choice(kinds)) for _ in range(dice.choice((0, 0, 1, 3)))]
        text = dice.choice(" \n").join([dice.choice(kinds[number % len(kinds)]), *others])
        any_size = dice.randint(40, 200), dice.randint(8, 50)
        yield text, SIZES[number // 2 % len(SIZES)] if number % 2 == 0 else any_size


def visible(text):
    """Claude Code turns tabs into spaces, and drops invisible characters."""
    kept = (char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFC", "".join(kept)).split())


def deliver(rig, text):
    """How `text` travelled, once it is seen to have arrived once and alone."""
    sent = rig.team("send", "ada", "--wait", "--timeout", "45", "--json", "--", text).json
    assert sent["status"] == "answered", f"{text[:200]!r}: {sent}\n{rig.screen('ada')}"
    identifier = sent["ids"]["sent"]
    (turn,) = rig.turns(f"({identifier})")
    prompt = visible(re.sub(r"</?pasted_content[^>]*>", "", turn.prompt))
    envelope = f"Message from the owner ({identifier}): {{}} -- end of message {identifier}"
    whole = envelope.format(visible(text))
    if prompt == whole:
        return "pasted"
    path = rig.root / f".agents/send-drops/{identifier}.txt"
    assert path.exists(), f"{prompt[:300]!r} is not {whole[:300]!r}"
    assert re.fullmatch(rf"Message .* read it in {path} -- end of message {identifier}", prompt)
    assert visible(path.read_text()) == whole
    return "by file"


def resize(rig, columns, rows):
    """A window keeps 16 rows, so a person gets fewer by splitting it."""
    pane, is_split = rig.record("ada")["pane"], rows < 16
    rig.tmux("kill-pane", "-a", "-t", pane)
    rig.tmux("resize-window", "-t", pane, "-x", str(columns), "-y", str(24 if is_split else rows))
    if is_split:
        rig.tmux("split-window", "-d", "-t", pane, "-l", str(23 - rows), "cat")
    size = rig.tmux("display", "-p", "-t", pane, "#{pane_width}x#{pane_height}")
    assert size.strip() == f"{columns}x{rows}"


def expect_mail_to_wait_for_room(rig):
    """In a low pane, OpenCode's first screen draws its footer over its box."""
    resize(rig, 40, 8)
    rig.until("ada", "unknown")
    assert rig.team("send", "ada", "apricots").out == "ada: queued\n"
    resize(rig, 40, 16)
    assert re.fullmatch(r"Message from .*: apricots -- end .*\s*", rig.turn("apricots").prompt)


def send_awkward_texts(rig, cli, count):
    (image := rig.root / "shot.png").write_bytes(PIXEL)
    rig.up("lead", real_seat("ada", cli))
    if cli == "opencode":
        expect_mail_to_wait_for_room(rig)
    ways = Counter()
    for text, (columns, rows) in awkward_texts(cli, count):
        resize(rig, columns, rows)
        ways[deliver(rig, text.replace("{image}", str(image)))] += 1
    assert deliver(rig, "a plain message") == "pasted"
    assert ways["by file"] <= count // 10
    assert not (rig.root / "marker").exists()
    print(f"{cli}: {dict(ways)}")


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_text_of_each_kind(rig, cli):
    send_awkward_texts(rig, cli, len(KINDS))


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_fifty_texts_for_each_cli(rig, cli):
    send_awkward_texts(rig, cli, 50)


@pytest.mark.slow
def test_a_draft_that_starts_with_a_blank_line_is_unsent_text(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "C-j", "x")
    rig.until("ada", "unsent")


def test_a_stashed_draft_outlives_down_and_mail(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.type_into("ada", "half a thought", enter=False)
    rig.until("ada", "unsent")
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "C-s")
    wait_for(lambda: "draft stashed" in rig.screen("ada"))
    assert "ada: keeps a stashed draft" in rig.team("down").out
    rig.tell("ada", "hello")
    assert "half a thought" not in rig.turn("hello").prompt
    wait_for(lambda: "half a thought" in rig.screen("ada"))


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("cli", ["claude-code", "copilot"])
def test_a_prompt_that_escape_put_back_holds_up_no_mail(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    pane = rig.record("ada")["pane"]
    texts = ["short", "e\u0301 👨\u200d👩\u200d👧", "row\n" * 30, "x" * 600]
    cases = [(text, []) for text in texts]
    if cli == "copilot":  # whose cursor has been seen at the start
        cases += [(text, ["C-Home"]) for text in (texts[0], texts[2])]
    for number, (text, keys) in enumerate(cases):
        rig.tell("ada", f"hold until n{number} {text}")
        rig.turn(f"until n{number}")
        press_escape(rig)
        rig.until("ada", "unsent")
        for key in keys:
            rig.tmux("send-keys", "-t", pane, key)
            wait_for(lambda: rig.tmux("display", "-p", "-t", pane, "#{cursor_x}").strip() == "2")
        assert deliver(rig, "a plain message") == "pasted"
