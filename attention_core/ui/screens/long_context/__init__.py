"""The parts of Long contexts."""
