"""The parts of Inspect heads."""
