"""`tool_stopwatch.py REPORT CALL SERVER...` writes down the seconds of one MCP request.

A CLI starts its server once, so the clock starts when the server has answered the greeting.
"""

import subprocess
import sys
import time
from pathlib import Path

report, call, *command = sys.argv[1:]
request = Path(call).read_bytes()

with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

    def ask(line: bytes) -> bytes:
        server.stdin.write(line)
        server.stdin.flush()
        return server.stdout.readline()

    ask(b'{"jsonrpc": "2.0", "id": 0, "method": "initialize"}\n')
    began = time.perf_counter()
    response = ask(request)
    seconds = time.perf_counter() - began

Path(report).write_text(f"{seconds} 0")  # its memory is not measured
sys.stdout.buffer.write(response)
sys.exit(server.returncode)
