"""The attention weights of one run: maps, measures built on them, and one cell's arithmetic."""
