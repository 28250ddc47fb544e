"""What a seat's pod is made from, and the command that enters it. Pure."""

import json
import re
from collections.abc import Mapping
from typing import Any

from team.host.address import Kubernetes
from team.store.paths import short_hash

CONTAINER = "seat"
HOME = "/team/home"  # the same in every image, so that a CLI can be told beforehand to trust it
POOL_LABEL = "team.pool"
SEAT_ANNOTATION, SETTINGS_ANNOTATION = "team.seat", "team.settings"
NO_HOME = 73  # the exit status of a container that could not make its home

# The home is a copy of the image's, in a volume that outlasts a restart of the container. After
# that, the container's first process only has to collect the processes that end in it. Told
# to end, it ends the others and lingers, so that the watch can still read why the pod has to go.
# Kubernetes would turn `$$` into `$`.
_FIRST_PROCESS = f"""\
if [ ! -d {HOME} ]; then
  rm -rf {HOME}.new && mkdir -m 700 {HOME}.new || exit {NO_HOME}
  if [ "$HOME" != / ] && [ -d "$HOME" ]; then cp -RP "$HOME/." {HOME}.new || exit {NO_HOME}; fi
  mv {HOME}.new {HOME}
fi
trap '[ ${{$}} != 1 ] || kill -TERM -1; sleep 4; exit' TERM
while :; do sleep 3600 & wait; done
"""
# `kubectl exec` can only name a pod, so the pod itself checks that it is the one that was meant.
_ENTRY = f"""\
[ "$TEAM_POD" = "$0" ] || {{ echo 'another pod has taken its name' >&2; exit 1; }}
until [ -d {HOME} ]; do sleep 0.1; done
export HOME={HOME}
cd && exec "$@"
"""


def manifest(cluster: Kubernetes, pool: str, seat: str) -> dict[str, Any]:
    resources = {
        name: amount for name in ("cpu", "memory") if (amount := getattr(cluster, name)) is not None
    }
    container = {
        "name": CONTAINER,
        "image": cluster.image,
        "command": ["/bin/sh", "-c", _FIRST_PROCESS],
        "env": [{"name": "TEAM_POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}}],
        "envFrom": [{"secretRef": {"name": name}} for name in cluster.secrets],
        "resources": {"requests": resources, "limits": resources},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "team", "mountPath": "/team"}],
    }
    spec = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "restartPolicy": "Always",
        "containers": [container],
        "volumes": [{"name": "team", "emptyDir": {}}],
    }
    metadata = {
        "name": name_of(pool, seat),
        "labels": {"app.kubernetes.io/managed-by": "team", POOL_LABEL: pool},
        "annotations": {SEAT_ANNOTATION: seat, SETTINGS_ANNOTATION: digest_of(cluster)},
    }
    spec = _merged(spec, cluster.pod)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def name_of(pool: str, seat: str) -> str:
    """A seat's pod always has the same name, so that the cluster never takes a second one."""
    readable = re.sub("[^a-z0-9]+", "-", seat.lower())[:40]
    return f"team-{readable}-{short_hash(f'{pool}/{seat}')}"


def digest_of(cluster: Kubernetes) -> str:
    return short_hash(json.dumps(cluster, sort_keys=True))


def entry(uid: str) -> list[str]:
    """The words before a command that is to run in the pod with this uid, in its home."""
    return ["/bin/sh", "-c", _ENTRY, uid]


def _merged(ours: Any, theirs: Any) -> Any:
    """Maps merge by key. Lists are joined, and an item merges into ours of the same name."""
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        return {**ours, **{key: _merged(ours.get(key), value) for key, value in theirs.items()}}
    if not (isinstance(ours, list) and isinstance(theirs, list)):
        return theirs
    joined, names = list(ours), [_name_of(item) for item in ours]
    for item in theirs:
        if (name := _name_of(item)) and name in names and "mountPath" not in item:
            joined[names.index(name)] = _merged(joined[names.index(name)], item)
        else:  # one volume may well be mounted twice
            joined.append(item)
    return joined


def _name_of(item: Any) -> Any:
    return item.get("name") if isinstance(item, Mapping) else None
