"""Passes in which heads are ablated, blocked or patched."""
