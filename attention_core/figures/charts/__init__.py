"""What the figures' Altair charts share, and their way into files."""
