"""A long text, read a stretch at a time over a KV cache."""
