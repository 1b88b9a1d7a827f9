"""The same numbers with less work or less memory. Nothing here is needed to understand a result."""
