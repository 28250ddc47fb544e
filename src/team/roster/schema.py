"""Every key of the team file, once: its kind, its meaning and its default."""

import re

from team.agents import profiles
from team.roster.kinds import Boolean, Choice, Json, Measure, Positive, Text, Whole
from team.roster.sections import Field, ListOf, MapOf, PassedOn, Section
from team.text import NAME_PATTERN

MAX_SEATS = 2000
PLACEHOLDERS = ("display", "role", "model", "version")  # of a signature's template
MINUTE, GB = 60, 1000**3
OPTIONAL_CHECKS = (
    *("restored", "unsent", "idle", "extra", "team-idle", "load", "memory", "disk"),
    *("swap-free", "swap-growth", "budget", "limit", "failed", "context"),
)
_NOT_IMPLEMENTED = "is a known key that this version does not implement: remove it"


def _regex_fault(text: str) -> str | None:
    from team.roster import patterns

    problem = patterns.problem(text)
    return f"is not a regular expression: {problem}" if problem else None


def _template_fault(text: str) -> str | None:
    used = set(re.findall(r"\{([^{}]*)\}", text))
    if unknown := sorted(used.difference(PLACEHOLDERS)):
        return f"has the unknown placeholder {{{unknown[0]}}}"
    if "role" not in used or not ("display" in used or {"model", "version"} <= used):
        return "needs {role}, and either {display} or both {model} and {version}"
    return None


def _relative_fault(text: str) -> str | None:
    if text.startswith(("/", "~")):
        return "must be relative to the project root"
    return "can't hold a backtick or a tab" if "`" in text or "\t" in text else None


def _inside_fault(text: str) -> str | None:
    return "must stay inside the project" if ".." in text.split("/") else _relative_fault(text)


def _worktree_path_fault(text: str) -> str | None:
    folder, _, last = text.rpartition("/")
    if last != "{task}" or "{task}" in folder:
        return "must end in the segment {task}, and use it nowhere else"
    if folder.rpartition("/")[2] in ("", ".", ".."):
        return "needs a named folder before {task}, as in ../worktrees/{repo}/{task}"
    if "{" in folder.replace("{repo}", ""):
        return "takes no placeholder but {repo} and {task}"
    return _relative_fault(text)


def _marker_fault(text: str) -> str | None:
    once_each = text.count("<package>") == text.count("<version>") == 1
    return None if once_each else "needs <package> and <version>, once each"


def _variable_fault(text: str) -> str | None:
    is_name = text.isascii() and text.isidentifier()
    return None if is_name else "must be a variable's name alone; its value is read at `team up`"


def _at_most(size: int, expected: str, pattern: str = ".+") -> Text:
    def fault(text: str) -> str | None:
        return f"is longer than {size} bytes" if len(text.encode()) > size else None

    return Text(expected, pattern, check=fault)


TEXT = Text()
TEXTS = ListOf(TEXT)
PARAGRAPHS = ListOf(Text(lines=True))
NAME = _at_most(128, "a name of ASCII letters, digits, dots, _ and -", NAME_PATTERN)
RELATIVE = Text(check=_relative_fault)
TEMPLATE = Text(check=_template_fault)
REGEXES = ListOf(Text(check=_regex_fault))
VARIABLES = ListOf(Text("a variable's name", check=_variable_fault))
BOOLEAN = Boolean()
_TIME_UNITS = {"s": 1, "m": MINUTE, "h": 60 * MINUTE}
DURATION = Measure("a duration such as 90s, 10m or 2h", _TIME_UNITS)
PERIOD = Measure("a duration above 0, such as 90s, 10m or 2h", _TIME_UNITS, lambda time: time > 0)
SIZE = Measure("a size such as 500MB, 10GB or 1TB", {"MB": GB / 1000, "GB": GB, "TB": GB * 1000})
PERCENT = Measure("a percentage from 0% to 100%", {"%": 1}, lambda share: share <= 100)
RESERVE = Measure("a percentage above 0%, up to 100%", {"%": 1}, lambda share: 0 < share <= 100)
MARKS = ListOf(Positive(100), filled=True)
SEAT_MODE = Choice("worktree", "shared", "task")
POSITION = Choice("last-line", "trailer", "anywhere")
PERMISSIONS = Choice("default", "unattended")
RESTART = Choice("on-crash", "never")

# fmt: off
SEAT = Section({
    "role": Field(TEXT, "Free wording for signatures. In format 2, the name.", required=True),
    "name": Field(NAME, "Unique in the team.", required=True),
    "cli": Field(Choice(*profiles.names()), "The launch profile.", required=True),
    "vendor": Field(TEXT, "The model's maker, whatever CLI runs it.", required=True),
    "model": Field(TEXT, "The model's family; in format 2, its id or alias.", required=True),
    "version": Field(TEXT, 'The model\'s release; "0" accepts any.', required=True),
    "launch": Field(TEXT, "The shell line that starts the CLI.", required=True),
    "display": Field(TEXT, "The model as signatures spell it. Default: model and version."),
    "label": Field(TEXT, "The window's title. Default: model and version, in lower case."),
    "account": Field(TEXT, "A key of budgets.accounts. Default: the vendor."),
    "model_from": Field(Choice("launcher"), "The launch line's program picks the model."),
    "effort": Field(TEXT, "Shown, and never used to launch."),
    "cwd": Field(RELATIVE, "The seat's folder, from the project root.", "."),
    "mode": Field(SEAT_MODE, "Default: workspace.mode. In format 2 without that, shared."),
    "count": Field(Whole(1, MAX_SEATS), "That many seats: name, name-2, name-3 and so on.", 1),
    "parked": Field(BOOLEAN, "It runs, and its idleness is not reported.", False),
    "stopped": Field(BOOLEAN, "`up` skips it; `add` starts it.", False),
    "leads": Field(BOOLEAN, "This seat is the coordinator.", False),
    "permissions": Field(PERMISSIONS, "Default: the team's."),
    "restart": Field(RESTART, "Default: the team's."),
    "env": Field(VARIABLES, "Variables passed to this seat, beside the team's.", ()),
    "host": Field(NAME, "A key of hosts. Default: this machine."),
}, refused=dict.fromkeys(("nickname", "human"), _NOT_IMPLEMENTED))
SEATS = ListOf(SEAT, filled=True, noun="seat", most=MAX_SEATS)

_LABEL = "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
_WORD = r"[^\s-]\S*"  # which no program takes for an option
KUBERNETES = Section({
    "image": Field(Text("an image's name", _WORD), "What each pod runs.", required=True),
    "context": Field(TEXT, "One of `kubectl config get-contexts`.", required=True),
    "namespace": Field(Text("a namespace's name", _LABEL), "Where the pods go.", required=True),
    "cpu": Field(Text("cores, such as 2 or 500m", r"[0-9]+(\.[0-9]+)?m?"), "For each pod."),
    "memory": Field(
        Text("a size such as 4Gi or 512Mi", r"[0-9]+(\.[0-9]+)?([KMGT]i|[kMGT])"), "For each pod."
    ),
    "secrets": Field(ListOf(Text("a secret's name", _LABEL)), "Their keys become variables.", ()),
    "pod": Field(PassedOn(), "Merged into each pod's spec.", {}),
})

HOST = Section({
    "ssh": Field(
        Text("what `ssh` takes, such as dev@big.example", r"\w[\w.@:/%+\[\]-]*"),
        "A machine. Ports, keys and jump hosts go in your ssh config.",
    ),
    "kubernetes": Field(KUBERNETES, "A cluster, in which each seat gets a pod."),
}, strict=True)

LIMITS = Section({
    "seats": Field(Whole(1), "Most running seats. Default: those declared, plus temporary."),
    "temporary": Field(Whole(0), "Most temporary seats.", 2),
    "vendors": Field(MapOf(Whole(0)), "Most running seats for each vendor named.", {}),
})

MACHINE = Section({
    "load_start": Field(Positive(), "No launch above this 1-minute load per core.", 3),
    "load_max": Field(Positive(), "The watch reports a load per core above this.", 6),
    "memory_start": Field(PERCENT, "No launch with less free memory.", 25),
    "memory_min": Field(PERCENT, "The watch reports less free memory.", 15),
    "disk_min": Field(SIZE, "Least free space on the project's volume.", 10 * GB),
    "swap_free_min": Field(SIZE, "Least free swap. Unset, it is not checked."),
    "swap_growth_max": Field(SIZE, "Most that used swap may grow within the window.", GB),
    "swap_growth_window": Field(DURATION, "The window for swap_growth_max.", 10 * MINUTE),
})

SIGNATURE = Section({
    "template": Field(TEMPLATE, "The template for commits.", "Agent: {display} · {role}"),
    "commits": Field(Section({
        "template": Field(TEMPLATE, "Default: signature.template."),
        "position": Field(POSITION, "Where the signature stands.", "trailer"),
        "exempt": Field(ListOf(Choice("merge")), "Commits that need not sign.", ("merge",)),
    }), "How commits are signed."),
    "pull_requests": Field(Section({
        "template": Field(TEMPLATE, "The signature's line.", "**Agent:** {display} · {role}"),
        "position": Field(POSITION, "Where the signature stands.", "last-line"),
    }), "How pull requests are signed."),
})

IDENTITY = Section({
    "signature": Field(SIGNATURE, "How seats sign their work."),
    "humans": Field(TEXTS, "Author emails that need not sign.", ()),
    "since": Field(TEXT, "A commit. It and its ancestors are not checked."),
    "forbidden": Field(REGEXES, "Patterns that no commit or pull request may hold.", ()),
    "forbidden_public": Field(REGEXES, "More of them, for a public project.", ()),
})

WORKSPACE = Section({
    "mode": Field(
        Choice("worktree", "shared"),
        "Whether seats work in worktrees, or share the checkout.",
        "worktree",
    ),
    "path": Field(Text(check=_worktree_path_fault), "Such as ../worktrees/{repo}/{task}."),
    "base": Field(TEXT, "The local branch that worktrees start from."),
    "branch": Field(TEXT, "A worktree's branch. It may use {task} and {kind}.", "{task}"),
    "setup": Field(PARAGRAPHS, "Shell lines run in a new worktree.", ()),
    "setup_timeout": Field(PERIOD, "The time that setup may take.", 10 * MINUTE),
    "copy": Field(ListOf(Text(check=_inside_fault)), "Files copied into a new worktree.", ()),
    "remove": Field(Choice("on-merge", "manual"), "When a worktree is removed.", "on-merge"),
    "protected": Field(ListOf(RELATIVE), "Checkouts where no seat switches or commits.", (".",)),
    "limit": Field(Whole(1), "Most open worktrees. Default: 8, beside those of the task board."),
})

LANDING = Section({
    "check": Field(PARAGRAPHS, "Shell lines that must pass before the base moves.", ()),
    "timeout": Field(PERIOD, "The time that one run of the check may take.", 30 * MINUTE),
    "review": Field(TEXT, "Who accepts a task: owner, none, or the seats of a role.", "owner"),
    "rework": Field(Whole(0), "How often a task may go back before it is blocked.", 3),
    "method": Field(Choice("merge", "squash"), "How a task enters the base.", "merge"),
    "to": Field(Choice("local", "push", "pull-request"), "Where a task lands.", "local"),
})

WATCH = Section({
    "interval": Field(PERIOD, "Between heartbeats and slow checks.", 2 * MINUTE),
    "idle_first": Field(DURATION, "Before an idle seat is reported.", 10 * MINUTE),
    "idle_repeat": Field(DURATION, "Before it is reported again. Unset: once for each spell."),
    "team_idle": Field(DURATION, "Before a wholly idle team is reported.", 10 * MINUTE),
    "nudge_wait": Field(DURATION, "Before an undelivered nudge is a notification.", 10 * MINUTE),
    "unsent_after": Field(DURATION, "Before unsent text is reported.", MINUTE),
    "notify": Field(Text(lines=True), "A shell line that gets each report as JSON on stdin."),
    "quota_marks": Field(MARKS, "The old name of budgets.marks."),
    "checks": Field(Section(
        {name: Field(Choice("off"), "Turns this check off.") for name in OPTIONAL_CHECKS},
        refused=dict.fromkeys(("attention", "missing", "model-drift", "approval"), "is always on"),
    ), "Checks to turn off."),
})

ACCOUNT = Section({
    "kind": Field(Choice("subscription", "spend"), "How the account pays.", required=True),
    "reserve": Field(RESERVE, "A subscription's share to keep: no launch at or below it."),
    "floor": Field(
        Text("an amount such as 5 USD", r"[0-9]{1,12}(\.[0-9]{1,4})? [A-Z]{3}"),
        "A spend account's money to keep: no launch at or below it.",
    ),
    "check": Field(Text("one command, with no blanks", r"\S+"), "Prints what is left."),
    "sources": Field(ListOf(Choice("check", "status_line"), filled=True), "By priority."),
    "shared": Field(BOOLEAN, "Other projects draw on it too.", False),
})

_WHOLE = "(?=[0.]*[1-9])([0-9]{1,12}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})"  # of a number above zero
_AMOUNT = rf"{_WHOLE}(\.[0-9]{{1,4}})?"
# No fraction of a token: whoever writes 500.000 means half a million.
_TOKENS = f"({_WHOLE}|{_AMOUNT} ?[kKmMG]) ?[tT]okens"
_DOLLARS = f"({_AMOUNT} ?(USD|usd)|[$]{_AMOUNT})"
CAP = Text(
    'an amount above 0, such as "5M tokens", "20 USD" or "20 USD or 5M tokens"',
    f"{_TOKENS}( or {_DOLLARS})?|{_DOLLARS}( or {_TOKENS})?",
)

BUDGETS = Section({
    "stale_after": Field(DURATION, "The age at which a reading is stale.", 30 * MINUTE),
    "check_every": Field(PERIOD, "Between runs of each check.", 10 * MINUTE),
    "marks": Field(MARKS, "Percentages used that are reported.", (50, 75, 90)),
    "accounts": Field(MapOf(ACCOUNT), "The budgeted accounts, by name.", {}),
    "caps": Field(Section({
        "task": Field(CAP, "The most that all seats may use on one task."),
        "day": Field(CAP, "The most that the team may use from midnight to midnight."),
    }), "What stops the seats' work once it is used up."),
})

_PACKAGE = "(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*"
_SLUG = "[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
RELEASE = Section({
    "package": Field(_at_most(214, "a package's name", _PACKAGE), "Its name.", required=True),
    "registry": Field(Choice("npm", "pypi"), "Where it is published.", "npm"),
    "github": Field(Text("owner/repo", f"{_SLUG}/{_SLUG}"), "Its repository.", required=True),
    "trusted_publishing": Field(BOOLEAN, "A release must carry provenance.", False),
    "linear_project": Field(Text("a lower-case UUID", _UUID), "Its project in Linear."),
    "linear_keychain_service": Field(_at_most(255, "text"), "Holds the key for Linear."),
    "activity_file": Field(
        _at_most(512, "names joined by /", f"{NAME_PATTERN}(/{NAME_PATTERN})*"),
        "A file in the repository that records each release.",
    ),
    "activity_marker": Field(
        Text("printable ASCII, 200 characters at most", "[ -~]{1,200}", check=_marker_fault),
        "The line that it holds, with <package> and <version>.",
    ),
})

_LATER_KEYS = ("delegates", "tasks", "grant", "tempo", "entity", "lobby", "in_project", "leads")
FILE = Section({
    "format": Field(Whole(1, 2, "1 or 2, unquoted"), "Format 2 has more defaults.", required=True),
    "project": Field(NAME, "Fills {repo}, and names the approval store.", required=True),
    "session": Field(TEXT, "The multiplexer's session. Default: the project."),
    "multiplexer": Field(Choice("tmux", "herdr"), "Default: herdr if it is installed, else tmux."),
    "coordinator": Field(NAME, "The lead seat, who hands out work."),
    "operator": Field(NAME, "The seat that gets the watch's reports.", required=True),
    "visibility": Field(Choice("public", "private"), "Public turns forbidden_public on."),
    "permissions": Field(PERMISSIONS, "Unattended adds the flags that skip them all.", "default"),
    "env": Field(VARIABLES, "Names of your variables that every seat is given.", ()),
    "resume": Field(BOOLEAN, "`up` after `down` resumes each conversation.", False),
    "restart": Field(RESTART, "Default: on-crash; in format 1, only for a seat with a task."),
    "rules": Field(PARAGRAPHS, "Added to each seat's launch rules.", ()),
    "tools": Field(MapOf(MapOf(TEXT, needs=["kind"])), "Describes the team's tools.", {}),
    "dialogs": Field(Section({
        "trust": Field(Choice("owner", "coordinator", "orchestrator"), "Who answers it.", "owner"),
    }, strict=True), "Who may answer a CLI's dialogs."),
    "trust": Field(TEXTS, "The folders that seats may work in.", ()),
    "hosts": Field(MapOf(HOST, names=NAME), "Other machines that seats run on, by name.", {}),
    "workspace": Field(WORKSPACE, "Where seats work."),
    "landing": Field(LANDING, "How finished tasks reach the base."),
    "limits": Field(LIMITS, "How many seats may run."),
    "machine": Field(MACHINE, "What the machine must have to spare."),
    "identity": Field(IDENTITY, "What `team check` asks of commits and pull requests."),
    "watch": Field(WATCH, "The watch's timings and checks."),
    "budgets": Field(BUDGETS, "What each account must have left."),
    "releases": Field(ListOf(RELEASE, filled=True, noun="release"), "For `release check`."),
    "seats": Field(SEATS, "The team.", required=True),
}, refused=dict.fromkeys(_LATER_KEYS, _NOT_IMPLEMENTED))
# fmt: on

# A key whose default is None here is worked out by `derive`.
_SEAT_2 = SEAT.with_defaults(dict.fromkeys(("role", "vendor", "model", "version", "launch")))
FILE_2 = FILE.with_defaults(
    {
        "project": None,
        "operator": None,
        "resume": True,
        "restart": "on-crash",
        "seats": ListOf(_SEAT_2, filled=True, noun="seat", most=MAX_SEATS),
    }
)


def json_schema() -> Json:
    """The JSON Schema, for editors.

    Rules that span keys, such as that the operator is a seat, are not in it.
    """
    dialect = "http://json-schema.org/draft-07/schema#"
    format_1 = {"if": {"properties": {"format": {"const": 1}}}, "then": FILE.schema()}
    return {"$schema": dialect, "title": "team.yaml", **FILE_2.schema(), **format_1}
