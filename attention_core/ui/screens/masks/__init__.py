"""The parts of the masks lab."""
