"""A host as it would be seen over a byte stream: every argument and result passes through JSON."""

import sys
from functools import cache
from typing import get_type_hints

from team.host.far import values
from team.host.multiplexer import Multiplexer, Unreachable
from team.host.protocol import Host
from tests.support.mishaps import HOST_CALL

# These hand over a terminal or hold something open, so they are no single question and answer.
NOT_DATA = {"holding_keys", "shown", "events"}

hints_of = cache(get_type_hints)


class Link:
    """With a `machine`, its calls are counted, and fail while it does not answer."""

    def __init__(self, target, machine=None, protocol=Host):
        self._target, self._machine, self._protocol = target, machine, protocol

    def __getattr__(self, name):
        value = getattr(self._target, name)
        if name == "mux":
            value = Link(value, self._machine, Multiplexer)
        elif callable(value):
            value = self._carried(name, value)
        setattr(self, name, value)  # the scheduler batches the calls of one and the same function
        return value

    def _carried(self, name, method):
        hints = dict(hints_of(getattr(self._protocol, name)))
        returns = hints.pop("return")

        def call(*arguments):
            sys.audit(HOST_CALL, name)
            if self._machine:
                if not self._machine.answers:
                    raise Unreachable("host", "the link is cut")
                self._machine.calls.append(name)
            if name in NOT_DATA:
                return method(*arguments)
            return carried(method(*map(carried, arguments, hints.values())), returns)

        return call


def carried(value, hint):
    return values.load(values.dump(value, hint), hint)
