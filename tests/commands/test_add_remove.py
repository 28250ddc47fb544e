from tests.support.teams import team_text


def test_keep_and_add_leave_the_file_as_it_was_and_approved(box):
    box.declare("a", "b")
    text = box.file.read_text().replace("  name: b\n", "  name: b   # the builder\n") + "# end\n"
    box.write(text)
    box.up()
    assert box.team("remove", "b", "--keep").session == "b: stopped\nstopped b\nexit 0\n"
    assert "stopped: true" in box.file.read_text() and box.team("status").code == 0
    assert box.team("add", "b").session == "b: ready\nexit 0\n"
    assert box.file.read_text() == text and box.team("status").code == 0


def test_remove_needs_an_approval_in_force(box):
    box.write(text := team_text("a", "b", multiplexer="tmux"))
    result = box.team("remove", "b")
    assert result.code == 1 and "never approved" in result.err
    assert box.file.read_text() == text
