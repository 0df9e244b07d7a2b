"""Words: lists of them, how typed text finds them, and how pictures are scored by their meaning."""
