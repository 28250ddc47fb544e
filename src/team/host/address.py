"""Where a far host is, as the team file's `hosts` section gives it."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Ssh(NamedTuple):
    """A machine that the system's `ssh` reaches."""

    destination: str  # as `ssh` takes it: a name, `user@name`, or an `ssh://` address


class Kubernetes(NamedTuple):
    """A cluster, in which each seat gets a pod.

    The context and the namespace are always named. With kubectl's current ones, a switch to another
    cluster would make every pod look deleted.
    """

    image: str
    context: str
    namespace: str
    cpu: str | None = None
    memory: str | None = None
    secrets: tuple[str, ...] = ()  # whose keys become the pod's variables
    pod: Mapping[str, Any] = {}  # merged into the pod's spec


Address = Ssh | Kubernetes
Addresses = Mapping[str, Address]  # by declared name


def declared_name(host: str) -> str:
    """The key of `hosts` that this host comes from."""
    return host.partition("/")[0]


def is_pod(host: str | None) -> bool:
    """A pod exists only from its seat's launch to its stop, so nothing is asked of it before."""
    return host is not None and "/" in host


def host_of(seat: str, host: str | None, addresses: Addresses) -> str | None:
    """The host of a seat that is placed on `host`. A pod is a host of its own: `pool/<seat>`."""
    if host and isinstance(addresses.get(name := declared_name(host)), Kubernetes):
        return f"{name}/{seat}"
    return host
