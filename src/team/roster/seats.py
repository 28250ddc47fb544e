"""The `seats` list as seats: counts expanded, defaults inherited, and the leads found."""

from collections.abc import Iterator
from operator import itemgetter

from team.host.address import Addresses, host_of
from team.roster.model import Seat
from team.roster.report import FileReport
from team.roster.schema import MAX_SEATS
from team.roster.sections import Fields
from team.text import did_you_mean

_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_IN_SEAT_ORDER = itemgetter(*Seat._fields)


def names_of(name: str, count: int) -> list[str]:
    return [name, *(f"{name}-{number}" for number in range(2, count + 1))]


def expand(file: Fields, hosts: Addresses, report: FileReport) -> dict[str, Seat]:
    seats: dict[str, Seat] = {}
    for entry in file["seats"] or ():
        _check(entry, file, report)
        if not entry["name"]:
            continue
        for seat in _counted(_seat(entry, file), entry["count"] or 1):
            if seat.name in seats:
                report.error(entry.line_of("name"), f'two seats are named "{seat.name}"')
            host = host_of(seat.name, seat.host, hosts)
            seats[seat.name] = seat if host == seat.host else seat._replace(host=host)
        if len(seats) > MAX_SEATS:
            report.error(entry.line, f"a team has {MAX_SEATS:,} seats at most")
            break
    return seats


def _counted(first: Seat, count: int) -> Iterator[Seat]:
    yield first
    if count > 1:
        for name in names_of(first.name, count)[1:]:
            yield first._replace(name=name, label=first.label + name.removeprefix(first.name))


def _seat(entry: Fields, file: Fields) -> Seat:
    model = f"{entry['model']} {entry['version']}".rstrip()
    values = entry | {
        "display": entry["display"] or model,
        "label": entry["label"] or model.lower(),
        "account": entry["account"] or entry["vendor"],
        "mode": entry["mode"] or file["workspace"]["mode"],
        "permissions": entry["permissions"] or file["permissions"],
        "restart": entry["restart"] or file["restart"],
        "env": tuple(dict.fromkeys((file["env"] or ()) + (entry["env"] or ()))),
    }
    return Seat._make(_IN_SEAT_ORDER(values))


def _check(entry: Fields, file: Fields, report: FileReport) -> None:
    seat = f"seat {entry['name']}" if entry["name"] else "a seat"
    display, version, account = entry["display"], entry["version"], entry["account"]
    if display and version and not _holds_word(display, version):
        message = f'{seat}: display must hold the version "{version}" as a word of its own'
        report.error(entry.line_of("display"), message)
    accounts = file["budgets"]["accounts"]
    if account and accounts is not None and account not in accounts:
        message = f'{seat}: account "{account}" is not in budgets.accounts'
        report.error(entry.line_of("account"), message + did_you_mean(account, list(accounts)))
    host, hosts = entry["host"], file["hosts"]
    if host and hosts is not None and host not in hosts:
        hint = did_you_mean(host, list(hosts)) or f": add `hosts: {{{host}: {{ssh: ADDRESS}}}}`"
        report.error(entry.line_of("host"), f'{seat}: host "{host}" is not in hosts{hint}')
    if entry["effort"] not in (None, *_EFFORTS) and entry["vendor"] in ("anthropic", "google"):
        message = f"{seat}: the efforts of {entry['vendor']} are {', '.join(_EFFORTS)}"
        report.warn(entry.line_of("effort"), message)


def _holds_word(text: str, word: str) -> bool:
    padded = f" {text} "
    start = padded.find(word, 1)
    while start > 0:
        neighbours = padded[start - 1] + padded[start + len(word) :][:1]
        if not any(char == "." or (char.isascii() and char.isalnum()) for char in neighbours):
            return True
        start = padded.find(word, start + 1)
    return False


def coordinator(file: Fields, report: FileReport, *, first_leads: bool) -> str:
    """The lead's name, whether the file has `coordinator:`, `leads: true` or both."""
    marked = [entry for entry in file["seats"] or () if entry["leads"] and entry["name"]]
    name: str = file["coordinator"] or (marked[0]["name"] if marked else "")
    for entry in marked:
        if entry["name"] != name:
            message = f"seat {entry['name']} has `leads: true`, but the lead is {name}: one leads"
            report.error(entry.line_of("leads"), message)
    if name:
        line = file.line_of("coordinator") if file["coordinator"] else marked[0].line_of("leads")
        check_lead(file, "coordinator", name, line, report)
    elif first_leads and "coordinator" not in file.nodes:
        first = next(iter(file["seats"] or ()), None)
        if first and (name := first["name"] or "") and (fault := next(_lead_faults(first), None)):
            repair = "put another seat first, or name one in `coordinator`"
            report.error(first.line, f"the first seat leads, so {name} can't {fault}: {repair}")
    elif "coordinator" not in file.nodes:
        report.error(file.line, "coordinator is required, or `leads: true` on one seat")
    return name


def _lead_faults(entry: Fields) -> Iterator[str]:
    faults = {
        "be parked": entry["parked"],
        "be stopped": entry["stopped"],
        "have a count": (entry["count"] or 1) > 1,
    }
    return (fault for fault, applies in faults.items() if applies)


def check_lead(file: Fields, title: str, name: str, line: int | None, report: FileReport) -> None:
    entries = {entry["name"]: entry for entry in file["seats"] or ()}
    if entry := entries.get(name):
        for fault in _lead_faults(entry):
            report.error(line, f"{title} {name} can't {fault}")
    elif entries and None not in entries:  # a seat whose name was refused may be the one meant
        report.error(line, f'{title} "{name}" names no seat{did_you_mean(name, list(entries))}')
