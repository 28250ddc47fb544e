"""Fetch JSON from the services: bounded in time and size, tried twice, and never redirected."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import quote

import httpx

from team import __version__
from team.errors import Unreadable
from team.releases.outcome import Missing, Unknown, start
from team.store.shapes import validator_for

T = TypeVar("T")

ATTEMPT_SECONDS = 5.0
MAX_BYTES = 1 << 20
_LONGEST_PAUSE = 2
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Endpoint(NamedTuple):
    """Where a service is, and the variable that moves it."""

    name: str
    variable: str  # names a mirror or a stand-in
    default: str
    gets_a_key: bool = False  # so no other machine may stand in for it


NPM = Endpoint("npm", "TEAM_NPM_URL", "https://registry.npmjs.org")
PYPI = Endpoint("PyPI", "TEAM_PYPI_URL", "https://pypi.org")
GITHUB = Endpoint("GitHub", "TEAM_GITHUB_URL", "https://api.github.com")
LINEAR = Endpoint("Linear", "TEAM_LINEAR_URL", "https://api.linear.app", gets_a_key=True)


class TooLarge(Unknown):
    """A response is past the limit on its size."""


class _Transient(Unknown):
    """A failure that a second attempt may not meet."""

    def __init__(self, detail: str, pause: int = 0) -> None:
        super().__init__(detail)
        self.pause = pause


def segment(text: str) -> str:
    try:
        return quote(text, safe="@")  # npm spells a scoped package `@scope%2Fname`
    except UnicodeError:
        raise Unknown(f"an answer has the name {text!a}, which is no text") from None


class Service:
    """A client for one service."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._name = endpoint.name
        self._url = _url_of(endpoint)
        self._client = start(self._connect)

    def get(self, path: str, shape: type[T], what: str) -> T:
        """The JSON at `path`, checked against `shape`. `what` names it in a failure."""
        return self._ask("GET", path, shape, what, {})

    def post(self, path: str, shape: type[T], what: str, body: object, key: str) -> T:
        extras = {"json": body, "headers": {"Authorization": key}}
        return self._ask("POST", path, shape, what, extras)

    def _connect(self) -> httpx.Client:
        return httpx.Client(
            base_url=self._url,
            headers={"User-Agent": f"team/{__version__}", "Accept": "application/json"},
            timeout=ATTEMPT_SECONDS + 1,  # only ends the thread of an attempt that was given up
            # A proxy would be sent a loopback request as plain HTTP, key and all.
            trust_env=self._url.host not in _LOOPBACK,
        )

    def _ask(
        self, method: str, path: str, shape: type[T], what: str, extras: Mapping[str, Any]
    ) -> T:
        try:
            body = self._attempt(method, path, what, extras)
        except _Transient as failure:
            time.sleep(failure.pause)
            body = self._attempt(method, path, what, extras)
        try:
            value = json.loads(body)
        except (ValueError, RecursionError):
            raise Unknown(f"{self._name}'s answer about {what} is not JSON") from None
        if (where := validator_for(cast(Any, shape))(value)) is not None:
            odd = where[1:] or "its top level"
            raise Unknown(f"{self._name}'s answer about {what} has an odd shape at {odd}")
        return cast(T, value)

    def _attempt(self, method: str, path: str, what: str, extras: Mapping[str, Any]) -> bytes:
        """One request, under one deadline. httpx limits only each read, which a trickle passes."""
        try:
            client = self._client.result()
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            cause = f"check the proxy and certificate variables ({type(error).__name__})"
            raise Unknown(f"{self._name} can't be asked: {cause}") from None
        try:
            return start(self._read, client, method, path, what, extras).result(ATTEMPT_SECONDS)
        except TimeoutError:
            raise _Transient(f"{self._name} did not answer within {ATTEMPT_SECONDS:g} s") from None
        except httpx.TransportError as error:
            raise _Transient(f"{self._name} can't be reached ({type(error).__name__})") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unknown(f"{self._name}'s answer can't be read ({type(error).__name__})") from None

    def _read(
        self, client: httpx.Client, method: str, path: str, what: str, extras: Mapping[str, Any]
    ) -> bytes:
        with client.stream(method, path, **extras) as response:
            if response.status_code != 200:
                raise self._failure(response, what)
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_BYTES:
                    raise TooLarge(f"{self._name}'s answer about {what} is larger than 1 MiB")
            return bytes(body)

    def _failure(self, response: httpx.Response, what: str) -> Exception:
        status = response.status_code
        if status == 404:
            return Missing(f"{self._name} does not have {what}")
        detail = f"{self._name} answered HTTP {status} about {what}"
        if status == 429 or response.headers.get("x-ratelimit-remaining") == "0":
            detail += ": its rate limit is used up"
        elif response.is_redirect:
            detail += ": a redirect is not followed, so check for a rename"
        if status in (408, 429) or status >= 500:
            asked = response.headers.get("retry-after", "")[:9]
            return _Transient(detail, min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0)
        return Unknown(detail)


def _url_of(endpoint: Endpoint) -> httpx.URL:
    if not (given := os.environ.get(endpoint.variable)):
        return httpx.URL(endpoint.default)
    try:
        url = httpx.URL(given)
    except httpx.InvalidURL:
        url = httpx.URL()
    is_local = url.host in _LOOPBACK and url.scheme in ("http", "https")
    is_mirror = url.scheme == "https" and url.host and not endpoint.gets_a_key
    if (is_local or is_mirror) and not (url.userinfo or url.query or url.fragment):
        return url
    allowed = "a loopback URL" if endpoint.gets_a_key else "an https URL or a loopback one"
    message = f"{endpoint.variable} must be {allowed}, with no credentials or query"
    raise Unreadable("url", message, f"unset it to ask {endpoint.default}")
