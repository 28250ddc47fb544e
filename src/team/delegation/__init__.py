"""One headless run of an agent CLI, and the evidence that it leaves."""
