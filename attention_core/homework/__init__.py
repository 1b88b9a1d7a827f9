"""Checks a learner's own attention function, in their own Python. No page calls it."""
