"""Lessons, on any page: the player and its banner, the questions, and the visitor's own draft."""
