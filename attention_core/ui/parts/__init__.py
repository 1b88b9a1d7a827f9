"""The parts that pages are made of. Unlike the modules one level up, each serves a single page."""
