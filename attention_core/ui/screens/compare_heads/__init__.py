"""The parts of Compare heads."""
