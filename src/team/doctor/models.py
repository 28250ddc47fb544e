"""Whether a seat's launch asks for the model that the file declares, and what else would check."""

from team.agents import profiles
from team.doctor.finding import DoctorFinding, note, warn
from team.launch_line import parse
from team.roster.model import ANY_VERSION, PLACEHOLDER_VERSION, Seat
from team.screens.models import words_of
from team.screens.profile import Profile
from team.screens.reading import Model
from team.seats.view import is_declared


def launch_finding(seat: Seat, profile: Profile) -> DoctorFinding | None:
    whole = parse(seat.launch, profile.binary)
    line = whole.command
    if line.program != profile.binary and (cli := _cli_of(line.program)):
        mixed = f"the launch runs {line.first}, but is given the flags of {seat.cli}"
        return warn(f"{seat.name}: {mixed}: write `cli: {cli}`, or launch {profile.binary}")
    if seat.version == ANY_VERSION:  # the launch line is all that the file says of it
        return None
    if differs := mismatch(seat, profile):
        return warn(f"{seat.name}: {differs}")
    flagged = profile.models.named_by(whole.text)
    if flagged and (_is_known(whole.text, profile) or _spells(flagged, seat)):
        return None
    is_readable = profile.models.can_name(Model(seat.model, seat.version))
    unreadable = f"this version can't read {seat.display} on this CLI's screen"
    if seat.model_from == "launcher":
        chosen = f"{seat.name}: the model is chosen by its launcher"
        if is_readable:
            return note(f"{chosen}; checked on the running seat")
        return note(f"{chosen} (declared in the file); {unreadable}, so nothing checks it")
    if flagged and not profile.starts_on_last_model:
        unknown = f"the launch starts {flagged}, which this version does not know"
        return warn(f"{seat.name}: {unknown}; the file says {seat.display}")
    if line.program != profile.binary and not flagged:
        other = f"the launch runs {line.first}, not {profile.binary}, and names no model"
        repair = "if the launcher chooses the model, say so with model_from: launcher"
        return warn(f"{seat.name}: {other}: {repair}")
    if profile.starts_on_last_model:
        unknown = "the launch names no model this version knows"
        return warn(f"{seat.name}: {unknown}; the file says {seat.display}")
    if not is_readable:
        return warn(f"{seat.name}: no model flag, and {unreadable}: nothing checks that it runs it")
    return None


def mismatch(seat: Seat, profile: Profile) -> str | None:
    """How the launch's model flag contradicts the file, where that is certain."""
    if seat.version == ANY_VERSION:
        return None
    line = parse(seat.launch, profile.binary).text
    if named := profile.models.of_launch(line):
        started = None if is_declared(named, seat) else str(named)
    else:
        family = profile.models.family_of_launch(line)
        started = family if family and not Model(family, "").belongs_to(seat.model) else None
    return started and f"the launch starts {started}, the file says {seat.display}"


def _is_known(line: str, profile: Profile) -> bool:
    return bool(profile.models.of_launch(line) or profile.models.family_of_launch(line))


def _spells(model_id: str, seat: Seat) -> bool:
    """Whether an id that no profile knows has the declared model's words, as `gpt-5-codex` has."""
    version = "" if seat.version == PLACEHOLDER_VERSION else seat.version
    return set(words_of(f"{seat.model} {version}")) <= set(words_of(model_id))


def _cli_of(program: str | None) -> str | None:
    return next((cli for cli in profiles.names() if profiles.load(cli).binary == program), None)


def placeholder_finding(seat: Seat, running: Model | None) -> DoctorFinding | None:
    """The one edit that pins a fresh file to the model that its seat turned out to run."""
    if seat.version != PLACEHOLDER_VERSION or running is None:
        return None
    runs, then = f"{seat.name}: runs {running}", "into the file, then run `team approve`"
    if running.family.casefold() == seat.model.casefold():
        placeholder = 'the file\'s version "0" is the placeholder init writes'
        return note(f'{runs}; {placeholder} — write "{running.version}" {then}')
    both = f'model: {running.family} and version: "{running.version}"'
    say = note if is_declared(running, seat) else warn
    return say(f"{runs}; the file says {seat.model} — write {both} {then}")
