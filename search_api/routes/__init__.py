"""The API's routes: a few lines each over `Library`."""
