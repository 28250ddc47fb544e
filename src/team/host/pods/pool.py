"""The pods that one session has in one cluster. One listing serves all of its seats."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from team import clock
from team.host.address import Kubernetes
from team.host.multiplexer import Absent, Unreachable
from team.host.pods import manifest, pod
from team.host.pods.kubectl import Declined, Kubectl
from team.host.pods.pod import Pod
from team.store.files import write_atomic
from team.store.paths import Place, data_folder, run_folder

FRESH_SECONDS = 2
POLL_SECONDS = 0.5  # between two listings while a pod starts or goes
_DELETION_SECONDS = 60
_NOTE_SECONDS = 600  # for which the cause of a pod's absence is still told
_OBSTACLES = ("FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
_pools: dict[tuple[str, str], "Pool"] = {}


def pool_of(name: str, cluster: Kubernetes, place: Place, session: str) -> "Pool":
    """The one that this process keeps."""
    label = place.id_of(session, name, _installation())
    return _pools.setdefault((label, manifest.digest_of(cluster)), Pool(cluster, label))


def _installation() -> str:
    """Two people who share a namespace may have their projects at the same path."""
    path = data_folder() / "installation"
    if not path.exists():
        with suppress(FileExistsError):
            write_atomic(path, os.urandom(8).hex(), replace=False)
    return path.read_text()


class _Listing(NamedTuple):
    pods: Mapping[str, Pod] | Unreachable
    at: float
    change: str | None  # the last of ours before it


class Pool:
    """Pods are found by their label alone, so none is lost to a crash just after it was made."""

    def __init__(self, cluster: Kubernetes, label: str) -> None:
        self.cluster, self.kubectl = cluster, Kubectl(cluster)
        self.label = label
        self._folder = run_folder() / f"pods-{label}"
        self._lock = threading.Lock()
        self._listing = _Listing({}, float("-inf"), None)
        self._retry: threading.Thread | None = None

    def pods(self, seconds: float = FRESH_SECONDS) -> Mapping[str, Pod]:
        """By seat, as they were at most so long ago, and since any process of ours changed one."""
        asked_at = clock.monotonic()
        with self._lock:
            last = self._listing
            if isinstance(last.pods, Unreachable):
                self._retry_if_due(asked_at)
            elif asked_at - last.at > seconds or last.change != self._last_change():
                self._renew()
            if isinstance(pods := self._listing.pods, Unreachable):
                raise pods.with_traceback(None)
            return pods

    def _retry_if_due(self, now: float) -> None:
        """In the background, so that a silent server is waited for only once."""
        is_under_way = self._retry is not None and self._retry.is_alive()
        if now - self._listing.at > FRESH_SECONDS and not is_under_way:
            self._retry = threading.Thread(target=self._renew, daemon=True)
            self._retry.start()

    def _renew(self) -> None:
        change = self._last_change()
        try:
            self._listing = _Listing(self._list(), clock.monotonic(), change)
        except Unreachable as error:
            self._listing = _Listing(error, clock.monotonic(), change)

    def _list(self) -> dict[str, Pod]:
        try:
            items = self.kubectl.items("pods", f"--selector={manifest.POOL_LABEL}={self.label}")
            unused = {path.stem for path in self._folder.glob("*.unused")}
            pods = [pod.read(item, unused=unused) for item in items]
            if any(each.state == "starting" for each in pods):
                warnings = self._warnings()
                pods = [pod.read(item, warnings, unused) for item in items]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unreachable("host", "kubectl's list of pods can't be read") from None
        for each in pods:
            if each.state == "running" and each.seat in unused:  # no pod is entered before this
                with suppress(OSError):
                    (self._folder / f"{each.seat}.unused").unlink()
            if each.is_deleted and each.cause.startswith(pod.EVICTED):
                self._note_absence(each.seat, each.cause)
        return {each.seat: each for each in pods}

    def _warnings(self) -> dict[str, str]:
        """By uid. A pod starts just as well without the right to list these."""
        selector = "--field-selector=type=Warning,involvedObject.kind=Pod"
        try:
            events = self.kubectl.items("events", selector)
        except Declined:
            return {}
        obstacles = (each for each in events if each.get("reason") in _OBSTACLES)
        return {each["involvedObject"]["uid"]: each["message"] for each in obstacles}

    def create(self, seat: str) -> None:
        with suppress(OSError):  # without this note, a pod that can't start is kept for its files
            write_atomic(self._folder / f"{seat}.unused", "")
        try:
            self.kubectl.create(manifest.manifest(self.cluster, self.label, seat))
            self._note_absence(seat, None)
        except Declined as error:
            self._note_absence(seat, cause := f"the cluster refused its pod: {error.message}")
            raise Absent("pod", cause) from None
        finally:
            self.note_change()

    def try_creating(self) -> None:
        """Have the cluster check a pod as if it were to be made."""
        self.kubectl.create(manifest.manifest(self.cluster, self.label, "_trial"), "dryRun=All")

    def delete(self, doomed: Pod) -> None:
        """Delete the pod and see it gone."""

        def is_gone() -> bool:
            return all(each.uid != doomed.uid for each in self.pods(POLL_SECONDS).values())

        try:
            self.kubectl.delete(doomed)
        finally:
            self.note_change()
        if not clock.wait_until(is_gone, _DELETION_SECONDS, pause=POLL_SECONDS):
            message = f"its deleted pod {doomed.name} is still there after {_DELETION_SECONDS} s"
            raise Unreachable("pod", message, "see whether its node is down")
        self._note_absence(doomed.seat, None)
        self.note_change()

    def note_change(self) -> None:
        """Or the watch, going by an older listing, would take a new seat for dead."""
        with suppress(OSError):  # `down` goes on where nothing can be written
            write_atomic(self._folder / "change", os.urandom(8).hex())

    def _last_change(self) -> str:
        try:
            return (self._folder / "change").read_text()
        except FileNotFoundError:
            return ""

    def why_absent(self, seat: str) -> str | None:
        """A recent refusal or eviction of the seat's pod. The cluster keeps no note of either."""
        path = self._folder / f"{seat}.absent"
        with suppress(OSError):
            if clock.now() - path.stat().st_mtime < _NOTE_SECONDS:
                return path.read_text(encoding="utf-8")
        return None

    def _note_absence(self, seat: str, cause: str | None) -> None:
        path = self._folder / f"{seat}.absent"
        with suppress(OSError):
            write_atomic(path, cause) if cause else path.unlink()
