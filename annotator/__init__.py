"""Pictures in, words and themes out. Knows no database, queue or HTTP."""
