"""A folder and a branch for each task, made on request and removed without losing anything.

Other packages use these modules:

    naming        choose a task's folder and branch
    creation      make its worktree
    records       list the worktrees, and lock one
    merges        tell whether a branch has been merged
    removal       find a worktree, and remove it
    sweep         remove those that are merged
    ports         give each a block of free ports
    rescue        list and delete the files that removals saved
    repository    run git without what a seat could have made it run
    working_copy  gather, carry over and change what is uncommitted in one

`base`, `checkouts`, `contents`, `safety` and `setup` serve those, and the task board.
"""
