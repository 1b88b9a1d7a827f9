"""Where in a picture a model looked, and whether it needed what it saw there."""
