"""What is kept on disk: paths, atomic writes, locks, state, log, database and ledger."""

DATA_FOLDER = ".local/state/team"  # in the home
