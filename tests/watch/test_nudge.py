from pathlib import Path
from types import SimpleNamespace

import pytest

from team.seats.view import SeatView
from team.store.paths import Place
from team.store.seat_record import READY, SeatRecord
from team.watch import nudge


@pytest.mark.parametrize(
    ("folder", "file", "line"),
    [
        ("/code", "/code/.agents/team.yaml", nudge.LINE),
        ("/lobby", "/code/.agents/team.yaml", nudge.LINE_WITHOUT_PATH),
        ("/code/web", "/code/.agents/team.yaml", nudge.LINE_WITHOUT_PATH),
        ("/code", "/code/night.yaml", nudge.LINE_WITHOUT_PATH),
    ],
)
def test_the_nudge_names_only_a_path_that_its_reader_can_open(folder, file, line):
    project = SimpleNamespace(place=Place(Path("/code"), Path(file)))
    operator = SeatView("lead", None, SeatRecord(READY, start_cwd=folder), None)
    assert nudge.line_for(project, operator) == line
