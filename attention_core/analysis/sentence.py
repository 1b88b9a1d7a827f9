"""The path that released snippets import."""

from attention_core.analysis.stream.sentence import Sentence

__all__ = ["Sentence"]
