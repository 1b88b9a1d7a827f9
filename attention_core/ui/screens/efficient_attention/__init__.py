"""The parts of Efficient attention."""
