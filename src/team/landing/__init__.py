"""The merge queue: from accepted commits to a base that passes its check.

queue          one step of the queue, for the watch and for `team land`
bisection      which commits of a batch to check, and what the results mean; pure
trial          merging and checking, in a worktree of the queue's own
checkout       moving the local base, with the checkout that has it
pull_requests  the forge, through `gh`
"""
