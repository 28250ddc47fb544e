"""The `team` command: the start and the end of its process."""

import atexit
import gc
import io
import os
import sys

from team.store import status_socket

EXIT_FAILED = 1
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # a stored path must read the same in every locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, stream) is None:  # closed by the caller, as in `team up >&-`
            setattr(sys, stream, open(os.devnull, mode))  # noqa: SIM115
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(errors="backslashreplace")
    # Imports make many objects and little garbage; collecting during them costs a tenth of a run.
    gc.set_threshold(100_000)
    # Taking the modules apart at the exit costs as much. Registered first, this runs last: after
    # every thread has ended and every library has tidied up.
    code = EXIT_FAILED
    atexit.register(lambda: _leave(code))
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except SystemExit as ending:  # from a signal's handler
        code = int(ending.code or 0)
    except KeyboardInterrupt:
        code = EXIT_INTERRUPTED
    except OSError as error:  # what is left in the buffer would fail again at the exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = EXIT_CLOSED_PIPE
        if not isinstance(error, BrokenPipeError):
            print(f"team: the output could not be written: {error.strerror}", file=sys.stderr)
            code = EXIT_FAILED
    sys.exit(code)


def _leave(code: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def dispatch(words: list[str]) -> int:
    is_plain_status = words in (["status"], ["status", "--json"])
    if is_plain_status and (answer := status_socket.ask(as_json="--json" in words)):
        code, output = answer
        sys.stdout.write(output)
        return code

    from team.cli import verbs

    return verbs.run(words)
