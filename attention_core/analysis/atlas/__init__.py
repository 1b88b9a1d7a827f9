"""What each head does, measured over a corpus."""
