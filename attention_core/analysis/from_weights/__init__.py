"""What heads can do, read from their matrices with no text at all."""
