"""The multiplexers. Each implements `host.multiplexer`, and only `host` knows which one runs."""
