"""One audit in progress: the sources that were read, and what was found in them."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, ParamSpec, TypeVar

from team.audit.canon import MAX_DIGITS, digest_of

Data = TypeVar("Data")
Arguments = ParamSpec("Arguments")

EVIDENCE_ERROR = "evidence-error"
LEAKED = "leaked-resource"
RECEIPTLESS = "receiptless-delegation"
UNLEDGERED = "unledgered-spawn"
DISEASES = (EVIDENCE_ERROR, LEAKED, RECEIPTLESS, UNLEDGERED)

MAX_FINDINGS = 10_000
DEFAULT_RECORDS = 10_000
MIB = 1 << 20


class ScanCaps(NamedTuple):
    """How much an audit reads at most. Byte caps grow in proportion to the record cap."""

    records: int = DEFAULT_RECORDS

    def size(self, mebibytes: int) -> int:
        return mebibytes * MIB * max(self.records, DEFAULT_RECORDS) // DEFAULT_RECORDS

    def check_count(self, count: int, subject: str) -> None:
        if count > self.records:
            raise BadEvidence("cap-exceeded", subject, f"more than {self.records} entries")


class BadEvidence(Exception):
    """Something could not be read or believed. It is never taken for absent."""

    def __init__(self, classification: str, subject: str, cause: str, repair: str = "") -> None:
        super().__init__(cause)
        self.classification = classification
        self.subject = subject
        self.cause = cause
        self.repair = repair  # where the source itself tells it


class Finding(NamedTuple):
    """One thing that an audit has found wrong, with the command that repairs it."""

    disease: str
    classification: str
    subject_id: str
    evidence_refs: tuple[str, ...]
    owner_command: str

    @property
    def id(self) -> str:
        return digest_of(dict(zip(self._fields[:3], self[:3], strict=True)))


class Source(NamedTuple):
    """One body of evidence, and how its reading went."""

    kind: str
    identity: str
    digest: str
    record_count: int
    verdict: str


class Collected(NamedTuple, Generic[Data]):
    """What a collector returns. With `data` alone, the source is absent."""

    data: Data
    digest: str = ""
    record_count: int = 0
    verdict: str = "present"


class Scan:
    """Gathers one audit's sources, findings and warnings."""

    def __init__(self, caps: ScanCaps, advise: Callable[[BadEvidence], str]) -> None:
        """`advise` names the command for an evidence error."""
        self.caps = caps
        self.advise = advise
        self.repo = "<unresolved>"
        self.sources: list[Source] = []
        self.findings: list[Finding] = []
        self.warnings: list[str] = []
        self.overflowed = False

    def collect(
        self,
        kind: str,
        identity: str,
        collector: Callable[Arguments, Collected[Data]],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Data | None:
        """A source's data, which is empty if the source is absent. None if it failed."""
        try:
            data, digest, count, verdict = collector(*arguments, **options)
        except BadEvidence as error:
            self.reject(error)
            self.sources.append(Source(kind, identity, "", 0, error.classification))
            return None
        self.sources.append(Source(kind, identity, digest, count, verdict if digest else "absent"))
        return data

    def find(
        self, disease: str, classification: str, subject: str, advice: str, *evidence: str
    ) -> None:
        if len(self.findings) < MAX_FINDINGS:
            self.findings.append(Finding(disease, classification, subject, evidence, advice))
        elif not self.overflowed:
            self.overflowed = True
            self.warnings.append(f"more than {MAX_FINDINGS} findings: the rest are left out")

    def reject(self, error: BadEvidence) -> None:
        advice = error.repair or self.advise(error)
        self.find(EVIDENCE_ERROR, error.classification, error.subject, advice, error.cause)

    @property
    def evidence_errors(self) -> int:
        return sum(finding.disease == EVIDENCE_ERROR for finding in self.findings)

    @property
    def complete(self) -> bool:
        return not (self.overflowed or self.evidence_errors)

    @property
    def exit_code(self) -> int:
        if not self.complete:
            return 2
        return 1 if self.findings else 0


@contextmanager
def bulk_reading() -> Iterator[None]:
    """Set Python up for a large read.

    It allows long integers, and no cycle collector walks a million records that hold no cycle.
    """
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(MAX_DIGITS)
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        sys.set_int_max_str_digits(digits)
