"""Time `team` beside its peers and its floors, and print the tables in Markdown."""

import argparse
import signal
import sys
import time
import traceback

from bench.cases import (
    answer,
    commands,
    dispatch,
    hosts,
    large,
    overhead,
    seats,
    startup,
    tasks,
    usage,
    watch,
    year,
)
from bench.clock import NotRun
from bench.report import GOAL_HEADINGS, Table, conditions, without_figures

CASES = {
    case.__name__: case
    for case in (
        *(seats.libtmux, seats.cao, seats.tmuxp, seats.scale, seats.claude, seats.send),
        *(startup.startup, watch.watch, watch.top, large.check, large.worktree, large.fleet),
        *(tasks.landing, tasks.backlog, tasks.taskwarrior, dispatch.first_brief),
        overhead.overhead,
        answer.answer,
        hosts.hosts,
        *(usage.ccusage, year.year, commands.commands),
    )
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only: {', '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="5 unless given")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"no case is named {unknown[0]}; the cases are {', '.join(CASES)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    for ending in (signal.SIGTERM, signal.SIGHUP):  # unwind as for Ctrl-C, closing each sandbox
        signal.signal(ending, signal.default_int_handler)
    heading = " ".join([*conditions(), f"Rounds: {arguments.rounds}."])
    rows, tables, failed = [], [], False
    for name in arguments.names or CASES:
        began = time.monotonic()
        try:
            for found in CASES[name](arguments.rounds):
                if isinstance(found, Table):
                    tables.append(found)
                else:
                    rows.append(found.cells())
        except NotRun as reason:
            rows.append(without_figures(name, f"not run: {reason}"))
        except KeyboardInterrupt:
            rows.append(without_figures(name, "**interrupted**"))
            failed = True
            break
        except Exception:
            traceback.print_exc()
            rows.append(without_figures(name, "**failed**"))
            failed = True
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(heading, *([Table(GOAL_HEADINGS, rows)] if rows else []), *tables, sep="\n\n")
    return int(failed)


sys.exit(main())
