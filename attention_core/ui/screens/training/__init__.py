"""The parts of Training."""
