"""The parts of `benchmarks.classroom`."""
