"""Running jobs: one module for each kind, and the worker that leases them."""
