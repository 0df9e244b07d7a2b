"""Background work: when it is due, who runs it, and a handler for each kind."""
