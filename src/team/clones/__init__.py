"""Where far seats work: a clone on each host, and the way that their work comes home.

local      runs on the host, and does what `host.clones` describes
remote     carries objects and files, and checks what arrives
loans      the record of the folders on each host, and of whose branch each moves
lending    gives a seat or a task its folder
far_copy   commits and merges in a task's folder
retrieval  fetches commits, and all the rest before anything is removed
ref_names  the refs that hold what was fetched
"""
