"""The task board and the merge queue."""

from team.catalog import rights
from team.catalog.verb import FILE, Option, Verb

_STATES = ("waiting", "ready", "working", "review", "queued", "landed", "blocked", "dropped")
_TASK = Option("task", "the task's name", required=True)
_OWN_TASK = Option("task", "the task's name; in its worktree, or as its seat, you may leave it out")
_COMMIT = Option("--commit", "refuse unless this is the commit that was handed in", value="id")

VERBS: list[Verb] = [
    Verb(
        "do",
        "add a task and see it started; first write, approve and start the team if need be",
        Option("what", "what is to be done", many=True, required=True),
        Option("--cli", "give it to a seat that runs this CLI", value="cli"),
        Option("--attach", "then open the seat's pane in this terminal", right=rights.ATTACH),
        right=rights.DO,
        examples=('team do "Fix the login"', 'team do "Add a health check" --cli codex --attach'),
    ),
    Verb(
        "task add",
        "put a task on the board, and print its name",
        Option("title", "what is to be done, in one line", required=True, any_text=True),
        Option(
            "--name", "its name and its worktree's, instead of one from the title", value="name"
        ),
        Option("--brief", "all that its seat needs to know", value="text", any_text=True),
        Option("--file", "read the brief from this file; - is stdin", value="path"),
        Option("--after", "start only once this task has landed", value="task", many=True),
        Option("--seat", "only this seat may take it", value="name", seat=True),
        Option("--role", "only a seat with this role may take it", value="role"),
        Option("--branch", "the work is on this local branch already: review it", value="branch"),
        right=rights.MANAGE_TASKS,
        examples=(
            'team task add "Fix the login" --file brief.md',
            'team task add "Document the login" --after fix-the-login --role writer',
            'team task add "Bump the parser" --branch bump-parser',
        ),
        target="task_board:add",
        view="task",
        tool=True,
    ),
    Verb(
        "task list",
        "list the tasks, and warn of those that will conflict",
        Option("--state", "only tasks in this state", value="state", choices=_STATES, many=True),
        FILE,
        right=rights.ANYONE,
        examples=("team task list", "team task list --state review --state blocked --json"),
        target="task_board:list_",
        view="task",
        tool=True,
    ),
    Verb(
        "task show",
        "show a task: its state, its brief and why it came back",
        _OWN_TASK,
        FILE,
        right=rights.ANYONE,
        examples=("team task show fix-the-login",),
        target="task_board:show",
        view="task",
        tool=True,
    ),
    Verb(
        "task diff",
        "print what a task changes, as of the commit that was handed in",
        _OWN_TASK,
        FILE,
        right=rights.ANYONE,
        examples=("team task diff fix-the-login",),
        tool=True,
    ),
    Verb(
        "task done",
        "say that your task is finished: commit what is left, and hand it in for review",
        _OWN_TASK,
        FILE,
        right=rights.WORK_ON_TASKS,
        examples=("team task done", "team task done fix-the-login"),
        tool=True,
    ),
    Verb(
        "task accept",
        "accept the commit that was handed in, so that the queue checks it and lands it",
        _OWN_TASK,
        _COMMIT,
        FILE,
        right=rights.WORK_ON_TASKS,
        examples=("team task accept fix-the-login", "team task accept login --commit 4f2a9c1"),
        tool=True,
    ),
    Verb(
        "task reject",
        "send a task back to its seat, with what must change",
        _TASK,
        Option("why", "what must change", many=True, required=True),
        _COMMIT,
        FILE,
        right=rights.WORK_ON_TASKS,
        examples=('team task reject fix-the-login "An empty password gets in"',),
        tool=True,
    ),
    Verb(
        "task retry",
        "take up a blocked or dropped task again, or queue its accepted commit once more",
        _TASK,
        FILE,
        right=rights.MANAGE_TASKS,
        examples=("team task retry fix-the-login",),
        tool=True,
    ),
    Verb(
        "task drop",
        "give a task up; its branch is kept",
        _TASK,
        FILE,
        right=rights.MANAGE_TASKS,
        examples=("team task drop fix-the-login",),
        tool=True,
    ),
    Verb(
        "land",
        "merge, check and land the accepted tasks, until no more can land",
        FILE,
        right=rights.LAND,
        examples=("team land",),
    ),
]
