"""Where far seats work: a clone on each host, and the way that their work comes home.

keeper      runs on the host, and does what `host.clones` describes
parcels     carries objects and files, and checks what arrives
loans       the record of the folders on each host, and of whose branch each moves
lending     gives a seat or a task its folder
homecoming  fetches commits, and all the rest before anything is removed
"""
