"""The system's `kubectl`, aimed at one namespace of one cluster."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from team.errors import ASK_THE_DOCTOR
from team.host import programs
from team.host.address import Kubernetes
from team.host.multiplexer import Unreachable
from team.host.pods.pod import Json, Pod
from team.host.shell import find_program
from team.text import excerpt

ANSWER_SECONDS = 10
_MOST_BYTES = 64 << 20  # a pod is listed in under 10 kB


class Declined(Unreachable):
    """The API server has answered, and its answer is no."""


class Kubectl:
    """Any call may raise `Unreachable`."""

    def __init__(self, cluster: Kubernetes) -> None:
        self._namespace = cluster.namespace
        self.words = ["kubectl", f"--context={cluster.context}", f"--namespace={cluster.namespace}"]

    def items(self, kind: str, selector: str) -> list[Json]:
        answer = self._insist(["get", kind, selector, "--output=json"])
        return list(json.loads(answer)["items"])

    def create(self, description: Mapping[str, Any], *flags: str) -> None:
        # The server checks the fields. kubectl's own check would fetch the cluster's whole schema.
        path = f"/api/v1/namespaces/{self._namespace}/pods?fieldValidation=Strict"
        self._insist(["create", "--raw", "&".join([path, *flags]), "-f", "-"], description)

    def delete(self, pod: Pod) -> None:
        """Delete this very pod, and never one that has taken its name."""
        path = f"/api/v1/namespaces/{self._namespace}/pods/{pod.name}"
        options = {"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": 1}
        try:
            self._insist(["delete", "--raw", path, "-f", "-"], options)
        except Declined as error:
            if not any(f"({sign})" in error.message for sign in ("NotFound", "Conflict")):
                raise

    def contexts(self) -> list[str]:
        answer = self._insist(["config", "get-contexts", "--output=name"])
        return answer.decode(errors="replace").splitlines()

    def may(self, verb: str, resource: str) -> bool:
        kind, _, part = resource.partition("/")
        done = self._run(["auth", "can-i", verb, kind, f"--subresource={part}"])
        if not done.output.startswith((b"yes", b"no")):
            raise _failure(done)
        return done.output.startswith(b"yes")

    def _insist(self, words: Sequence[str], body: Json | None = None) -> bytes:
        if (done := self._run(words, json.dumps(body).encode() if body else b"")).status:
            raise _failure(done)
        return done.output

    def _run(self, words: Sequence[str], stdin: bytes = b"") -> programs.Ended:
        if find_program("kubectl") is None:
            raise Unreachable("host", "kubectl is not on the PATH", "install kubectl")
        command = [*self.words, *words]
        done = programs.run(command, seconds=ANSWER_SECONDS, stdin=stdin, keep=_MOST_BYTES)
        if done.status is None:
            message = f"the API server did not answer within {ANSWER_SECONDS} s"
            raise Unreachable("host", message, ASK_THE_DOCTOR)
        return done


def _failure(done: programs.Ended) -> Unreachable:
    """kubectl's log and its warnings come before the line that says why it failed."""
    lines = done.errors.decode(errors="replace").strip().splitlines()
    for number, line in enumerate(lines):
        if line.startswith(("Error from server", "The Pod ", "The request is invalid")):
            said = " ".join(lines[number:]).removeprefix("Error from server ")
            return Declined("host", excerpt(said), ASK_THE_DOCTOR)
    cause = excerpt(lines[-1]) if lines else f"it ended with exit status {done.status}"
    return Unreachable("host", f"kubectl: {cause}", ASK_THE_DOCTOR)
