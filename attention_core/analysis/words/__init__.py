"""Which words of the prompt drove the answer, and how far each method can be trusted."""
