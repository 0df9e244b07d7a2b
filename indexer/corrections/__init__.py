"""People's decisions on pictures: words added or removed, and pictures forgotten."""
