from team.tasks import overlaps


def edited(line, text):
    return "".join(f"{text}\n" if n == line else f"line {n}\n" for n in range(20))


def test_only_real_conflicts_are_foretold(repo, monkeypatch):
    changes = {"top": edited(0, "a"), "also-top": edited(0, "b"), "end": edited(19, "c")}
    for name, text in changes.items():
        repo.branch(name, {"README.md": text})
        repo.branch(name, {f"{name} é": "x\n"}, start=name)
        repo.add(name, branch=name)
    repo.commit(repo.root, "end é", "the owner's\n")
    assert repo.run("list").conflicts == [
        ("end", "main", ["end é"]),
        ("top", "also-top", ["README.md"]),
    ]
    monkeypatch.setattr(overlaps, "MOST_MERGES", 2)
    assert not overlaps.forecast(repo.root, repo.run("list").tasks).is_whole
