"""Passes that ask how the score depends on a token, a weight or a head."""
