"""A task board whose seats are on two hosts and on this machine. The test does their work."""

from team.clones import loans, retrieval
from tests.support.sandbox import practice_seat
from tests.support.ssh_stand_in import StandInHost
from tests.support.tasks import SIGNATURE, Board

SEATS = [
    practice_seat("lead", role="lead"),
    practice_seat("alice", host="big"),
    practice_seat("bob", host="other"),
    practice_seat("carl"),
    practice_seat("rita", role="reviewer", host="big"),
]


class FarBoard(Board):
    def __init__(self, box, monkeypatch):
        self.big, self.other = StandInHost(box, "big"), StandInHost(box, "other")
        super().__init__(box, monkeypatch)
        self._hosts = self.project.hosts

    def declare(self, workspace=None, landing=None, **sections):
        hosts = {name: {"ssh": name} for name in ("big", "other")}
        super().declare(workspace, landing, **{"seats": SEATS, "hosts": hosts} | sections)

    def work(self, folder, files, *flags):
        """A signed commit, as the seat would make it."""
        for name, text in files.items():
            self.write(folder / name, text)
        self.git("add", "-A", cwd=folder)
        self.git(
            "commit", "-q", *flags, "-m", f"Write {', '.join(files)}\n\n{SIGNATURE}", cwd=folder
        )
        return self.tip("HEAD", folder)

    def fetch(self, host="big"):
        return retrieval.fetch(self.project, host)

    def refs(self, below="refs"):
        listed = self.git("for-each-ref", "--format=%(refname) %(objectname)", below)
        return dict(map(str.split, listed.splitlines()))

    def kept(self, name):
        """Each text that this file has in a commit that was kept from a host."""
        commits = [
            commit for ref, commit in self.refs("refs/team/hosts").items() if "/kept/" in ref
        ]
        return {self.git("show", f"{it}:{name}") for it in commits if name in self.files(it)}

    @property
    def lent(self):
        return {host: list(held) for host, held in loans.everywhere(self.project.place).items()}

    def close(self):
        for name in ("big", "other"):
            self._hosts[name].disconnect()
