"""Keeping what a pass computes, and changing nothing."""
