"""The parts of the scaling lab."""
