"""What is kept on disk: paths, atomic writes, locks, state, log, database and ledger."""
