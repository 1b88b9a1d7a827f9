"""The parts of Positions."""
