"""What one trial pass finds out about a model when it loads."""
