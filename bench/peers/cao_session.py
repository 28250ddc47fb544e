"""`cao_session.py COUNT` has the `cao-server` on loopback open a session of mock terminals."""

import sys
from concurrent.futures import ThreadPoolExecutor

import requests
from urllib3.util import Retry

SERVER = "http://127.0.0.1:9889"
MOCK = {"provider": "mock_cli", "agent_profile": "plain"}
# Wait until it listens. On a busy machine it also fails to open a terminal now and then.
PATIENCE = Retry(
    total=200,
    status=3,
    status_forcelist=[500],
    allowed_methods=None,
    backoff_factor=0.3,
    backoff_max=0.3,
)


def post(path, **parameters):
    with requests.Session() as client:
        client.mount("http://", requests.adapters.HTTPAdapter(max_retries=PATIENCE))
        reply = client.post(SERVER + path, params=parameters)
    assert reply.ok, reply.text
    return reply.json()


conductor = post("/sessions", session_name="cao-bench", **MOCK)
# Without an answer to show, its `status` would search ever more of the pane's history for one.
post(f"/terminals/{conductor['id']}/input", message="hello")
with ThreadPoolExecutor(5) as pool:
    paths = ["/sessions/cao-bench/terminals"] * (int(sys.argv[1]) - 1)
    workers = list(pool.map(lambda path: post(path, **MOCK), paths))
print(f"{1 + len(workers)} terminals")
