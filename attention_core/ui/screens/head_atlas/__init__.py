"""The parts of the head atlas."""
