"""A library's contents on their way elsewhere: exports, backups, and the move to the servers."""
