#!/bin/sh
# serial_queue.sh WORKTREE CHECK BRANCH...: rebase, check and fast-forward, one branch at a time.
worktree=$1 check=$2
shift 2
for branch; do
    if git -C "$worktree" rebase -q main "$branch" && (cd "$worktree" && sh -c "$check"); then
        git merge -q --ff-only "$branch" && echo "$branch: landed"
    else
        echo "$branch: blocked"
    fi
done
