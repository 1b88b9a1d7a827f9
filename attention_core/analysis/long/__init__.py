"""Long contexts: which passage an answer used, which heads fetch it, and what the cache can forget."""
