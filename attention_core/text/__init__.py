"""Tokens, labels, words, axes and labelled maps. Nothing here needs a model."""
