"""The path that released snippets import."""

from attention_core.analysis.stream.journey import follow

__all__ = ["follow"]
