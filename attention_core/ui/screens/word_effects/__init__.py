"""The parts of the Word effects page."""
