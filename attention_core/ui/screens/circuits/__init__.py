"""The parts of the Circuits page: one file for each step of the method."""
