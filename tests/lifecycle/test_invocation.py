"""What a launch writes for its CLI."""

from team.agents import profiles, protocol
from team.lifecycle import invocation
from team.lifecycle.plan import Start
from team.project import Project
from tests.support.sandbox import practice_seat


def test_a_key_that_the_launch_line_reads_is_written_to_no_file(fake):
    fake.declare(practice_seat("a", cli="pi", launch='pi --api-key "$A_KEY"', env=["A_KEY"]))
    project = Project(fake.place)
    start = Start(project.team.seats["a"], "launch-1")
    built = invocation.build(project, profiles.load("pi"), start, {"A_KEY": "sk-hush"})
    assert built.launch.environment["A_KEY"] == "sk-hush"
    assert protocol.SETUP_FILE in [path.name for path in built.files]
    assert [path.name for path, text in built.files.items() if "hush" in text] == []
