"""The watch's work on the task board. It asks no model.

planner     the next step of each seat; pure
dispatcher  reads the board when it changes, and has those steps and the merge queue run
briefings   the board's mail: briefs and reminders to the seats, and news to the lead
moves       launching seats in their tasks' worktrees, and taking them out again
reports     what the owner is told of the board; pure
"""
