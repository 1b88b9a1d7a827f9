"""The parts of the hand lab."""
