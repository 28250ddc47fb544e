"""Our own evidence, read for the audit: the ledger, the state, panes, processes and runs."""
