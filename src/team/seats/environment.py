"""Which of the owner's variables reach a seat. No key or token does, unless the file names it."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

from team.agents import profiles, protocol
from team.agents.protocol import Startup
from team.host.protocol import Site, System
from team.host.shell import sounds_secret
from team.launch_line import parse
from team.roster.model import Seat, Team
from team.roster.secrets import credential_in
from team.screens.profile import Profile
from team.store.paths import Place

_BASICS = ("HOME", "USER", "LOGNAME", "PATH", "SHELL", "TMPDIR", "SSH_AUTH_SOCK", "COLORTERM")
_LOCALE = ("LANG", "LANGUAGE", "TZ", "LC_*")
_PROXY = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
)
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
)
_DESKTOP = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_*")
_TOOLS = (
    *("EDITOR", "VISUAL", "PAGER", "BROWSER", "ZDOTDIR", "DO_NOT_TRACK", "GNUPGHOME"),
    *("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_EDITOR", "GIT_PAGER"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
    *("GH_HOST", "GH_CONFIG_DIR", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG"),
    *("ASDF_*", "MISE_*", "NVM_DIR", "NVM_BIN", "FNM_*", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL"),
    *("PYENV_*", "RBENV_*", "GEM_HOME", "GEM_PATH", "CARGO_HOME", "RUSTUP_*"),
    *("GOPATH", "GOROOT", "GOBIN", "GOFLAGS", "GOPROXY", "GOPRIVATE"),
    *("JAVA_HOME", "SDKMAN_DIR", "ANDROID_HOME", "DEVELOPER_DIR", "SDKROOT", "HOMEBREW_PREFIX"),
    *("NIX_PATH", "NIX_PROFILES", "NIX_SSL_CERT_FILE", "LOCALE_ARCHIVE"),
    *("KUBECONFIG", "TF_CLI_CONFIG_FILE", "NODE_OPTIONS", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
)
_PACKAGES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CONFIG_FILE", "PIP_CERT", "PIP_TRUSTED_HOST"),
    *("PIP_CACHE_DIR", "PIP_REQUIRE_VIRTUALENV", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL"),
    *("UV_EXTRA_INDEX_URL", "UV_CONFIG_FILE", "UV_CACHE_DIR", "UV_NATIVE_TLS", "CONDARC"),
    *("NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CACHE", "NPM_CONFIG_CAFILE"),
    *("npm_config_registry", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
    *("GONOSUMDB", "GONOPROXY", "GOSUMDB", "GOMODCACHE", "GOTOOLCHAIN", "GRADLE_USER_HOME"),
)
_COMMON = (*_BASICS, *_LOCALE, *_PROXY, *_CERTIFICATES, *_DESKTOP, *_TOOLS, *_PACKAGES)
# These lead into the owner's own checkout. From a worktree, tools would install there or test that.
_OF_THE_CHECKOUT = ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONPATH")
_SET_IN_A_PANE = ("PWD", "SHLVL", "TERM")
# Among the owner's values: the names of all the variables of their shell, and none of the values.
_SHELL_NAMES = "TEAM_SHELL_NAMES"

_SECRET_VALUE = (
    r"(?i)https?://[^/\s]*@|\A[^\s/:]+:[^\s/@]+@"  # before a host
    r"""|(?:key|token|secret|password|authorization|[?&]sig)(?:=|["']\s*:\s*)["']?[^\s"'{]"""
)


def common(values: Mapping[str, str]) -> dict[str, str]:
    """The part of `values` that every seat gets. An agent may well run another agent CLI."""
    return _passing(values, (*_COMMON, *profiles.config_variables()))


def for_cli(profile: Profile, values: Mapping[str, str]) -> dict[str, str]:
    """What a seat of this CLI gets when the file names nothing."""
    return common(values) | _passing(values, profile.variables)


def for_seat(seat: Seat, values: Mapping[str, str], *, has_task: bool = False) -> dict[str, str]:
    is_in_checkout = seat.mode != "worktree" and not has_task
    named = _among(values, (*seat.env, *(_OF_THE_CHECKOUT if is_in_checkout else ())))
    return for_cli(profiles.load(seat.cli), values) | named | {"AGENT_UNATTENDED": "1"}


def for_watch(values: Mapping[str, str]) -> dict[str, str]:
    """The variables that the watch gets.

    It is no agent, so it keeps a proxy's password that the file has named for any seat.
    """
    return common(values) | _among(values, _PROXY)


def owner_values(team: Team, held: Mapping[str, str] = {}) -> dict[str, str]:
    """Every value in this process's environment that some seat may get.

    Of what the session has `held` since an earlier run, the named values fill this shell's gaps.
    """
    named = {name for seat in team.seats.values() for name in seat.env}
    clis = list(map(profiles.load, dict.fromkeys(seat.cli for seat in team.seats.values())))
    values = _among(held, named) | common(os.environ) | _among(os.environ, named)
    values |= _passing(os.environ, _OF_THE_CHECKOUT)
    for profile in clis:
        values |= _passing(os.environ, profile.variables)
    # A key must go only where its own shell sent it, so the two never come from different shells.
    for profile in clis:
        keys = profile.provider_keys
        if any(map(os.environ.get, keys)):
            stale = set(keys) - os.environ.keys()
            values = _among(values, values.keys() - stale)
        elif any(map(values.get, keys)):
            routes = _passing(os.environ, profile.variables)
            values = _among(values, values.keys() - routes) | _passing(held, profile.variables)
    # Last, so that `team` and `team-practice` are found even if this install is not on the PATH.
    folders = dict.fromkeys([*os.get_exec_path(), os.path.dirname(sys.executable)])
    names = " ".join(name for name, value in os.environ.items() if value and name.isidentifier())
    return values | {"PATH": os.pathsep.join(folders), _SHELL_NAMES: names}


def on_site(site: Site, seats: Sequence[Seat], values: Mapping[str, str]) -> dict[str, str]:
    """The values for far seats: their host's own, and of the owner's only those that are named."""
    named = _among(values, (name for seat in seats for name in seat.env))
    found = dict(site.variables)
    for profile in map(profiles.load, {seat.cli for seat in seats}):
        if any(map(named.get, profile.provider_keys)):  # it goes where the owner's shell sends it
            routes = _passing(found, profile.variables)
            found = _among(found, found.keys() - routes) | _passing(values, profile.variables)
    return found | named | {_SHELL_NAMES: " ".join(site.names)}


def without_accounts(values: Mapping[str, str]) -> dict[str, str]:
    """What one seat's environment can lend another: nothing that picks or opens an account."""
    return _passing(values, _COMMON)


def lacking(
    host: System,
    profile: Profile,
    launch: str,
    folder: Path,
    given: Mapping[str, str],
    values: Mapping[str, str],
) -> list[str]:
    """The owner's variables that `launch` would use if typed by hand, and that are not `given`."""
    in_shell = {*filter(values.get, values), *values.get(_SHELL_NAMES, "").split()}
    withheld = in_shell - given.keys() - set(_SET_IN_A_PANE)
    line = parse(launch, profile.binary)
    in_seat = line.variables(given)
    by_hand = line.variables({**dict.fromkeys(withheld, ""), **given})
    used = set(profile.provider_keys)
    if integration := protocol.load(profile.cli):
        used = set(host.keys_in_use(profile.cli, Startup.of(profile, launch, given, folder)))
    if used or integration:
        # These route its requests, and so were withheld only for a secret in the value.
        used |= {name for name in withheld if _is_listed(name, (*_PROXY, *profile.variables))}
    read = {name for name in line.reads & withheld if not in_seat.get(name)}
    return sorted(read | used & (by_hand.keys() - in_seat.keys()))


def team_variables(place: Place, session: str) -> dict[str, str]:
    """Tell a program outside the project where its team is. They grant nothing."""
    return {"TEAM_ROOT": str(place.root), "TEAM_FILE": str(place.file), "TEAM_SESSION": session}


def _among(values: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: values[name] for name in names if name in values}


def _passing(values: Mapping[str, str], listed: tuple[str, ...]) -> dict[str, str]:
    return {
        name: value
        for name, value in values.items()
        if _is_listed(name, listed) and (name in _BASICS or not _holds_secret(value))
    }


@cache  # each seat asks about the same names
def _is_listed(name: str, listed: tuple[str, ...]) -> bool:
    """A pattern with `*` never stands for a name that sounds like a secret's."""
    matches = (fnmatchcase(name, each) for each in listed if "*" in each)
    return name in listed or (any(matches) and not sounds_secret(name))


@lru_cache(maxsize=256)  # and about the same values
def _holds_secret(value: str) -> bool:
    return bool(credential_in(value) or re.search(_SECRET_VALUE, value))
