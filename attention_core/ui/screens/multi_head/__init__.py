"""The parts of the multi-head lab."""
