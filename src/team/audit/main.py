"""The `fleet-doctor` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from team.audit import report
from team.audit.canon import canon
from team.audit.repo import WORKTREE_LIST, collect_worktrees, locate
from team.audit.saga import stores
from team.audit.scan import DEFAULT_RECORDS, MIB, Scan, ScanCaps, bulk_reading

MAX_REPORT_BYTES = 16 * MIB
INCOMPLETE = 2


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with bulk_reading():
            return _print(_audit(options), options.format)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for Python's last flush
        return INCOMPLETE
    except Exception as error:
        # Its message could hold a path or a file's content.
        return _give_up(f"the audit itself failed with {type(error).__name__}")


def _audit(options: argparse.Namespace) -> Scan:
    scan = Scan(ScanCaps(options.max_records), stores.advise)
    where = stores.Stores.at(options.lease_store, options.audit_store)
    start = Path(options.repo_root)
    if repo := locate(scan, start, where, options.show_local_paths):
        worktrees = scan.collect("git-worktrees", WORKTREE_LIST, collect_worktrees, scan.caps, repo)
        stores.examine(scan, repo, where, worktrees, start)
    return scan


def _print(scan: Scan, form: str) -> int:
    lines = [canon(report.document(scan))] if form == "json" else report.text(scan)
    output = "".join(f"{line}\n" for line in lines).encode()
    if len(output) > MAX_REPORT_BYTES:
        return _give_up(f"the report is larger than {MAX_REPORT_BYTES} bytes")
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    return scan.exit_code


def _give_up(cause: str) -> int:
    print(canon({"schema": report.SCHEMA, "complete": False, "warnings": [cause]}), file=sys.stderr)
    return INCOMPLETE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fleet-doctor",
        description="Check the saga plugin's stores against each other. Nothing is written.",
        epilog="Exit 0: clean. 1: findings. 2: some evidence could not be read, or bad usage.",
    )
    for flag, default, meaning in (
        ("--repo-root", ".", "a folder of the repository (default: this one)"),
        ("--lease-store", None, "default: ~/.local/state/infiquetra/fleet-leases"),
        ("--audit-store", None, "default: ~/.claude/delegation-audit"),
    ):
        parser.add_argument(flag, default=default, metavar="PATH", help=meaning)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--show-local-paths", action="store_true", help="do not redact paths")
    parser.add_argument(
        "--max-records",
        type=_count,
        default=DEFAULT_RECORDS,
        metavar="N",
        help="the cap on each source's records (default: %(default)s); byte caps grow with it",
    )
    return parser


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above 0")
    return int(word)
