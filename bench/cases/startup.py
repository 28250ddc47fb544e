"""What must answer before a person notices a pause."""

from collections.abc import Iterator

from bench import teams
from bench.clock import QUICK, Clock
from bench.report import Row, at_most

TAB = """. ../completion.bash
COMP_WORDS=(team peek seat4) COMP_CWORD=2 COMP_LINE='team peek seat4'
_shtab_team team seat4 peek; echo "${COMPREPLY[@]}" """
COMMANDS = {
    "`--help`": ("team --help", "^Usage: team"),
    "`--version`": ("team --version", r"\d+\.\d+"),
    "`up --help`": ("team up --help", "^Usage: team up"),
    "Tab in bash, on 50 seats' names": (["bash", "-c", TAB], "seat49"),
    "`completion bash`": ("team completion bash", "^complete "),
}


def startup(rounds: int) -> Iterator[Row]:
    clock = Clock()
    with teams.sandbox() as box:
        box.declare(*teams.names(50))
        box.root.with_name("completion.bash").write_text(box.team("completion", "bash").out)
        for _ in range(rounds * QUICK):
            clock.time("python", box, "python -c pass", shows="")
            for work, (command, shows) in COMMANDS.items():
                clock.time(work, box, command, shows=shows)
    for work in COMMANDS:
        yield at_most(3, work, clock[work], "`python -c pass`", clock["python"])
