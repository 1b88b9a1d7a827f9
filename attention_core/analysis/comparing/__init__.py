"""Heads side by side: between sentences, between words and between models."""
