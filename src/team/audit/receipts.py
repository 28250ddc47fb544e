"""What makes a `bridge_receipt.v1` valid. Extra keys are allowed at every level."""

import re

from team.audit.canon import Record

_PRESENT = frozenset(("engine_id", "variant", "wall_time_s", "bytes_produced"))
_RUNNERS = {"cli": {"pid", "argv", "exit_code"}, "http": {"url", "status_code", "model"}}
_is_sha256 = re.compile("[0-9a-fA-F]{64}").fullmatch


def flaw_in(receipt: Record) -> str | None:
    """The first field that is missing or wrong."""
    if receipt.get("schema") != "bridge_receipt.v1":
        return "schema"
    if not receipt.keys() >= _PRESENT:
        return min(_PRESENT - receipt.keys())
    transport, runner = receipt.get("transport"), receipt.get("runner")
    if not (isinstance(transport, str) and transport in _RUNNERS):
        return "transport"
    if not (isinstance(runner, dict) and runner.keys() >= _RUNNERS[transport]):
        return "runner"
    for field, is_valid in _OPTIONAL.items():
        if (value := receipt.get(field)) is not None and not is_valid(value):
            return field
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_attestation(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    size, sha256 = value.get("bytes"), value.get("sha256")
    return (
        value.get("schema") == "output_attestation.v1"
        and _is_text(value.get("artifact"))
        and (type(size) is int and size >= 0)
        and (isinstance(sha256, str) and bool(_is_sha256(sha256)))
        and value.get("empty") is (size == 0)
    )


_OPTIONAL = {
    "receipt_emitter": _is_text,
    "run_id": _is_text,
    "external_tokens": _is_number,
    "output_attestation": _is_attestation,
}
