"""npm, PyPI, GitHub and Linear on loopback, each knowing a complete release 1.2.0."""

import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

COMMIT, TAG = "c" * 40, "7" * 40
REPO = "/github/repos/acme/ui"
NPM = "/npm/@acme%2Fui/1.2.0"
ATTESTATIONS = "/npm/-/npm/v1/attestations/@acme%2Fui@1.2.0"
PYPI = "/pypi/pypi/acme-ui/1.2.0/json"
PROVENANCE = "/pypi/integrity/acme-ui/1.2.0/acme_ui-1.2.0.tar.gz/provenance"
REF = f"{REPO}/git/ref/tags/v1.2.0"
TAG_OBJECT = f"{REPO}/git/tags/{TAG}"
COMPARE = f"{REPO}/compare/{COMMIT}...release%2Fnext"
RELEASE = f"{REPO}/releases/tags/v1.2.0"
CHANGELOG = f"{REPO}/contents/CHANGELOG.md?ref=release%2Fnext"
ACTIVITY = f"{REPO}/contents/log/shipped.md?ref=release%2Fnext"
LINEAR = "/linear/graphql"


class Reply(NamedTuple):
    status: int
    body: bytes = b"{}"
    headers: dict = {}


def contents(text):
    return {
        "type": "file",
        "encoding": "base64",
        "content": base64.encodebytes(text.encode()).decode(),
    }


def project(*, archived=None, milestones=("done",), updated="2026-03-04T00:00:00.000Z", more=False):
    updates = [
        {"createdAt": "2026-05-01T10:00:00.000Z", "archivedAt": "2026-05-02T10:00:00.000Z"},
        {"createdAt": updated, "archivedAt": None},
    ]
    fields = {
        "archivedAt": archived,
        "projectMilestones": {"nodes": [{"name": "1.2.0", "status": each} for each in milestones]},
        "projectUpdates": {"nodes": updates, "pageInfo": {"hasNextPage": more}},
    }
    return {"data": {"project": fields}}


def complete_release():
    dist = {"shasum": "5" * 40, "integrity": "sha512-AAAA"}
    return {
        NPM: {"name": "@acme/ui", "version": "1.2.0", "dist": dist},
        ATTESTATIONS: {"attestations": [{"predicateType": "https://slsa.dev/provenance/v1"}]},
        PYPI: {
            "info": {"name": "Acme.UI", "version": "1.2.0", "yanked": False},
            "urls": [{"filename": "acme_ui-1.2.0.tar.gz", "digests": {"sha256": "2" * 64}}],
        },
        PROVENANCE: {"version": 1, "attestation_bundles": [{"attestations": [{"version": 1}]}]},
        REPO: {"default_branch": "release/next"},
        REF: {"ref": "refs/tags/v1.2.0", "object": {"type": "tag", "sha": TAG}},
        TAG_OBJECT: {"object": {"type": "commit", "sha": COMMIT}},
        COMPARE: {"status": "ahead"},
        RELEASE: {"tag_name": "v1.2.0", "draft": False, "prerelease": False},
        CHANGELOG: contents("\ufeff# Changes\r\n\r\n## [1.2.0] - 2026-03-04\r\n"),
        ACTIVITY: contents("shipped: @acme/ui 1.2.0\nshipped: acme_ui 1.2.0\n"),
        LINEAR: project(),
    }


class Services(ThreadingHTTPServer):
    """A route is a JSON value, a `Reply`, or a function of the request that returns one."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests = complete_release(), []
        base = f"http://127.0.0.1:{self.server_port}"
        names = ("npm", "pypi", "github", "linear")
        self.env = {f"TEAM_{name.upper()}_URL": f"{base}/{name}" for name in names}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(ConnectionError):
            route = self.server.routes.get(self.path, Reply(404))
            self._send(route(self) if callable(route) else route)

    do_POST = do_GET

    def _send(self, route):
        reply = route if isinstance(route, Reply) else Reply(200, json.dumps(route).encode())
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass
