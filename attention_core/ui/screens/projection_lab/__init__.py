"""The parts of the projection lab."""
