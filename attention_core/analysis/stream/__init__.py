"""The residual stream: how an answer forms from layer to layer, and which parts wrote it."""
