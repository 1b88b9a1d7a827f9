"""What only a shared server needs: the pool of models, the queue, the cache, and the rules for memory and access."""
