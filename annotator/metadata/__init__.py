"""What picture files and their sidecars say: keywords, text, dates and places, read and written."""
