"""What the API server's account of a pod means for its seat. Pure."""

import re
from collections.abc import Container, Mapping
from typing import Any, Literal, NamedTuple

from team.host.pods.manifest import CONTAINER, NO_HOME, SEAT_ANNOTATION, SETTINGS_ANNOTATION
from team.text import NAME_PATTERN, excerpt

Json = Mapping[str, Any]
PodState = Literal[
    "starting",  # and nothing is known to be in its way
    "stuck",  # before it has ever run. Kubernetes keeps trying
    "running",
    "restarting",  # its files are still there, but can't be reached until it runs again
    "ended",  # for good, and its files with it
]

EVICTED, DELETED = "its pod was evicted", "its pod was deleted"
_CAUSE_CHARACTERS = 400
_ON_ITS_WAY = (None, "ContainerCreating", "PodInitializing")
_ON_ITS_WAY_BACK = (*_ON_ITS_WAY, "CrashLoopBackOff")
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")


class Pod(NamedTuple):
    """One pod of ours at one moment."""

    seat: str
    name: str
    uid: str
    settings: str  # the digest of those that it was made from
    restarts: int
    is_deleted: bool  # though not gone yet
    state: PodState
    cause: str  # why a seat would not be running in it


def read(item: Json, warnings: Mapping[str, str] = {}, unused: Container[str] = ()) -> Pod:
    """`warnings` are the pods' latest, by uid. Only they tell of a volume that is missing.

    `unused` are the seats whose pods are known never to have run. The status can't tell that, as
    it keeps only a container's last end.
    """
    metadata, status = item["metadata"], item.get("status", {})
    if not re.fullmatch(NAME_PATTERN, seat := metadata["annotations"][SEAT_ANNOTATION]):
        raise ValueError("no seat has such a name")  # which would go into paths and refs
    container = _among(status.get("containerStatuses", ()), "name", CONTAINER)
    is_deleted = "deletionTimestamp" in metadata
    state, cause = _judged(status, container, warnings.get(metadata["uid"]))
    if state in ("starting", "stuck") and seat not in unused and _may_have_files(container):
        state = "restarting"
    disruption = _among(status.get("conditions", ()), "type", "DisruptionTarget")
    if disruption.get("status") == "True" and status.get("reason") != "Evicted":
        cause = _with_detail(EVICTED, disruption)
    elif is_deleted:
        cause = DELETED
    return Pod(
        seat,
        metadata["name"],
        metadata["uid"],
        metadata["annotations"][SETTINGS_ANNOTATION],
        container.get("restartCount", 0),
        is_deleted,
        "ended" if is_deleted and state != "running" else state,
        excerpt(cause, _CAUSE_CHARACTERS),
    )


def _last_end(container: Json) -> Json:
    states = (container.get(key, {}) for key in ("state", "lastState"))
    return next((each["terminated"] for each in states if each.get("terminated")), {})


def _may_have_files(container: Json) -> bool:
    end = _last_end(container)
    return bool(end or container.get("restartCount")) and end.get("exitCode") != NO_HOME


def _judged(status: Json, container: Json, warning: str | None) -> tuple[PodState, str]:
    now, end = container.get("state", {}), _last_end(container)
    if status.get("reason") == "Evicted":
        return "ended", _with_detail(EVICTED, status)
    if status.get("phase") in ("Failed", "Succeeded"):
        if end and "reason" not in status:
            return "ended", f"its container {_how_it_ended(end)}"
        return "ended", _with_detail("its pod has ended", status)
    if "running" in now and end:
        return "running", f"its container {_how_it_ended(end)} and was restarted"
    if "running" in now:
        return "running", "its pod runs, with no seat in it"
    if end and (end.get("reason") == "StartError" or end.get("exitCode") == NO_HOME):
        return "stuck", _with_detail("its container can't start", end)
    if end and (waiting := now.get("waiting", {})).get("reason") not in _ON_ITS_WAY_BACK:
        what = f"its container {_how_it_ended(end)} and can't start again"
        return "restarting", _with_detail(what, waiting)
    if end:
        return "restarting", f"its container {_how_it_ended(end)} and is being restarted"
    return _before_its_start(status, container, warning)


def _before_its_start(status: Json, container: Json, warning: str | None) -> tuple[PodState, str]:
    placing = _among(status.get("conditions", ()), "type", "PodScheduled")
    if placing.get("status") == "False":
        return "stuck", _with_detail("its pod is pending", placing)
    for each in (*status.get("initContainerStatuses", ()), container):
        waiting = each.get("state", {}).get("waiting", {})
        if waiting.get("reason") in _PULL_FAILURES:
            return "stuck", _with_detail("its image can't be pulled", waiting)
        if waiting.get("reason") not in _ON_ITS_WAY:
            return "stuck", _with_detail("its container can't start", waiting)
    if warning:
        return "stuck", f"its pod is pending: {warning}"
    return "starting", "its pod is starting"


def _how_it_ended(end: Json) -> str:
    if end.get("reason") == "OOMKilled":
        return "ran out of memory"
    return f"ended with exit status {end.get('exitCode')}"


def _with_detail(what: str, account: Json) -> str:
    detail = account.get("message") or account.get("reason")
    return f"{what}: {detail}" if detail else what


def _among(items: Any, key: str, value: str) -> Json:
    return next((item for item in items if item.get(key) == value), {})
