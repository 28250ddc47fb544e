def test_a_free_seat_is_stopped_and_launched_again(box):
    box.up("a", "b")
    text = box.file.read_text()
    assert box.team("restart", "b").session == (
        "b: input box: empty\n"
        "b: turn: not working (idle)\n"
        'b: context: the pane ends; "team-practice" runs in a new workspace;'
        " no transcript carries over\n"
        "b: stopped\n"
        "b: ready\n"
        f"team restart: restarted b; pane %2 -> {box.record('b')['pane']}\n"
        "exit 0\n"
    )
    assert box.file.read_text() == text and box.team("status").code == 0
