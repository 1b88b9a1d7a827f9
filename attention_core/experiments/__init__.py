"""What the labs compute."""
