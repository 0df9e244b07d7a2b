"""How a correction spreads to similar pictures."""
