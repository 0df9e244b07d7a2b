"""The library: catalog, jobs, picture store and search."""
