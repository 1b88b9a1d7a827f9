"""A prompt, its answer and the score of that answer. Every other analysis starts here."""
