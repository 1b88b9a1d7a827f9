"""The parts of the page that follows a sentence through a model."""
