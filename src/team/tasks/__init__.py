"""The task board, and a task's way from its brief to an accepted commit.

board       the tasks, their states and the one transition; it runs no git
base        the branch that tasks start from and land on
work        a task's worktree, and handing in what was done there
far         the same for a task on a far seat, and moving it between machines
review      accept, reject, send back and retry
commits     the messages of our commits, and `team check` on a task's
credit      which seat made which commit
prompts     what a task's seat is told next
overlaps    which open tasks will conflict
"""
