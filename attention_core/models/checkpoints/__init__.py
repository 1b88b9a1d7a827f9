"""Finding, downloading and checking a model."""
