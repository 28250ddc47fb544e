"""Brings a clone's work to the owner's repository. If this is cut short, it can be run again."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from team.clones import loans, ref_names
from team.clones.loans import Loan
from team.clones.remote import Remote
from team.errors import Refused
from team.host.address import declared_name, is_pod
from team.host.clones import TOP, Comparison, Survey
from team.host.multiplexer import Absent
from team.project import Project
from team.store import state
from team.text import plural
from team.worktrees import checkouts, records, rescue
from team.worktrees.working_copy import WorkingCopy


class Fetcher:
    """Fetches from one clone. The caller holds the host's `loans.lock`."""

    def __init__(self, project: Project, host: str) -> None:
        self.remote = Remote(project, host)
        self.lines: list[str] = []  # what was kept where, for people
        self._place, self._host, self._root = project.place, host, self.remote.root
        self._prefix = ref_names.of_host(host)

    def fetch(self, closely: Sequence[str] | None = ()) -> Survey:
        """Fetch its branches, and move those that are lent to it.

        Of the folders in `closely`, or with None of all, what is uncommitted is fetched too.
        """
        there, seen = self.remote.survey(closely), self._seen()
        extras = {
            commit: "stash" if it == "stash" else "commit" for commit, it in there.loose.items()
        }
        for name, folder in there.folders.items():
            labels = {folder.draft: f"uncommitted/{name}", folder.staged: f"staged/{name}"}
            extras |= {commit: label for commit, label in labels.items() if commit}
        if there.refs != seen or extras:
            wanted = {*there.refs.values(), *extras} - {*seen.values()}
            self.remote.fetch(wanted, [*seen.values(), *self._root.kinds_of(there.received)])
            self._mirror(there.refs, seen)
            self._keep(extras, unless_in=["--branches"])
        for name, loan in loans.read(self._place, self._host).items():
            if loan.branch and (tip := there.refs.get(f"heads/{loan.branch}")):
                self._follow(name, loan, tip)
            if loan.branch and loan.path and name in there.folders and there.folders[name].head:
                ref_names.set_draft(self._root, name, there.folders[name].draft)
        return there

    def fetch_files(self, name: str) -> str:
        """Save the folder's ignored files, as a worktree's are. Returns their seal."""
        parcel = self.remote.clones.pack_files(self.remote.id, name)
        if parcel.size:
            owner = self._host.replace("/", "-") if name == TOP else name.partition("/")[2]
            count = self.remote.fetch_files(parcel, to := rescue.next_folder(self._place, owner))
            self.lines.append(f"moved {plural(count, 'ignored file')} from {self._host} to {to}")
        return parcel.seal

    def remove(self, name: str, branch: str | None) -> None:
        """Bring all of a folder home, and only then delete it and its branch there."""
        clones, clone = self.remote.clones, self.remote.id
        there = self.fetch([name])
        if name in there.folders:
            clones.require_unused(clone, name)
            clones.remove(clone, name, there.folders[name], self.fetch_files(name))
        if branch and (tip := there.refs.get(f"heads/{branch}")):
            clones.forget(clone, branch, tip)
            seen = self._seen()
            self._mirror({ref: seen[ref] for ref in seen if ref != f"heads/{branch}"}, seen)
        loans.save(self._place, self._host, name, None)

    def _seen(self) -> dict[str, str]:
        return self._refs("heads", "tags")

    def _refs(self, *kinds: str) -> dict[str, str]:
        patterns = (f"{self._prefix}/{kind}" for kind in kinds)
        listed = self._root.read("for-each-ref", "--format=%(objectname) %(refname)", *patterns)
        rows = (line.split(" ") for line in listed.split("\n") if line)
        return {ref.removeprefix(f"{self._prefix}/"): commit for commit, ref in rows}

    def _mirror(self, refs: Mapping[str, str], seen: Mapping[str, str]) -> None:
        for ref in refs:
            if not re.fullmatch(r"(heads|tags)/[^\0- \x7f]+", ref):
                raise self.remote.refusal(f"a ref named {ref[:60]!r}")
        left = {seen[ref]: ref for ref in seen if refs.get(ref) != seen[ref]}
        self._keep(left, unless_in=[*refs.values(), "--branches"])
        # Apart, because `a` may be making way for `a/b`.
        self._update({ref: None for ref in seen if ref not in refs})
        self._update({ref: commit for ref, commit in refs.items() if seen.get(ref) != commit})

    def _keep(self, labels: Mapping[str, str], unless_in: Sequence[str]) -> None:
        kept = {*self._refs("kept").values()} if labels else set()
        new = {
            f"kept/{ref_names.escaped(label)}-{commit[:12]}": commit
            for commit, label in labels.items()
            if commit not in kept and self._root.read("rev-list", "-1", commit, "--not", *unless_in)
        }
        self._update(new)
        self.lines += (f"kept work from {self._host} as {self._prefix}/{ref}" for ref in new)

    def _update(self, refs: Mapping[str, str | None]) -> None:
        """Git refuses a name with `..` in it, so that none can lead out of the host's own."""
        orders = "".join(
            f"update {self._prefix}/{ref}\0{commit}\0\0"
            if commit
            else f"delete {self._prefix}/{ref}\0\0"
            for ref, commit in refs.items()
        )
        if orders:
            self._root.read("update-ref", "--no-deref", "-z", "--stdin", stdin=orders)

    def _follow(self, name: str, loan: Loan, tip: str) -> None:
        """Move the owner's branch to `tip`, unless it has commits that the host has not seen."""
        if tip == loan.agreed:
            return
        ours = self._root.tip(branch := str(loan.branch))
        if ours not in (None, loan.agreed) and not self._root.holds(tip, str(ours)):
            return
        if ours != tip:
            self._keep({ours: f"heads/{branch}"} if ours else {}, unless_in=[tip])
            if not self._move(branch, ours, tip):
                return
        loans.save(self._place, self._host, name, loan._replace(agreed=tip))

    def _move(self, branch: str, old: str | None, new: str) -> bool:
        """A task's worktree moves along. A branch that the owner has checked out stays."""
        root = self._root.folder
        if not (holders := checkouts.holding(root, branch)):
            reason = f"team: fetched from {self._host}"
            self._root.read("update-ref", "-m", reason, f"refs/heads/{branch}", new, old or "")
            return True
        ours = {
            it.folder.resolve() for it in records.recorded(self._place, state.read(self._place))
        }
        if not (old and len(holders) == 1 and holders.keys() <= ours):
            return False
        try:
            WorkingCopy(checkouts.common_folder(root), *holders).on(branch).follow(old, new)
        except Refused:
            return False
        return True


def fetch(project: Project, host: str) -> list[str]:
    """Fetch the host's new commits, if it has a clone. Returns what there is to say."""
    if not loans.read(project.place, host):
        return []
    with loans.lock(project.place, host), suppress(Absent):
        (fetcher := Fetcher(project, host)).fetch()
        return fetcher.lines
    return []


def fetch_branch(project: Project, branch: str) -> None:
    """Bring the branch up to date, if it is lent to a host."""
    for host, held in loans.everywhere(project.place).items():
        if any(loan.branch == branch for loan in held.values()):
            fetch(project, host)


def remove(project: Project, host: str, name: str) -> list[str]:
    """Bring a folder home and delete it. If anything fails, it stays."""
    with loans.lock(project.place, host):
        loan = loans.read(project.place, host).get(name)
        if declared_name(host) not in project.require_approved().hosts:
            loans.save(project.place, host, name, None)
            return [f"{name} stays in the clone on {host}, which has left the team file"]
        try:
            (fetcher := Fetcher(project, host)).remove(name, loan.branch if loan else None)
        except Absent:
            loans.save(project.place, host, name, None)
            return []
        return fetcher.lines


def before_stop(project: Project, host: str) -> list[str]:
    """Fetch all the work in the host's clone. From a pod, which goes, its other files come too."""
    with loans.lock(project.place, host), suppress(Absent):
        there = (fetcher := Fetcher(project, host)).fetch(None)
        if is_pod(host) and there.refs:
            for name in (*there.folders, TOP):
                fetcher.fetch_files(name)
        return fetcher.lines
    return []


def compare(project: Project, host: str) -> Comparison:
    """For the audit. It fetches nothing, and leaves out a folder that is being made or removed."""
    before, remote = loans.read(project.place, host), Remote(project, host)
    there, after = remote.survey(), loans.read(project.place, host)
    ours = [name for name in there.folders if not name.startswith("others/")]
    made = [name for name, loan in after.items() if loan.path and before.get(name) == loan]
    is_quiet = not loans.is_locked(project.place, host)
    fetched = remote.root.kinds_of({*there.refs.values()})
    return Comparison(
        there.path,
        [name for name in ours if name not in before | after],
        [name for name in made if name not in ours and is_quiet],
        [ref.partition("/")[2] for ref, commit in there.refs.items() if commit not in fetched],
    )


def give_up(project: Project, host: str) -> None:
    """End the host's loans without asking it. What was fetched from it stays."""
    with loans.lock(project.place, host):
        for name in loans.read(project.place, host):
            loans.save(project.place, host, name, None)
