"""A folder and a branch for each task, made on request and removed without losing anything."""
