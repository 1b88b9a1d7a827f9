"""A picture among words. The vision tower turns it into tokens once, and the language model reads those."""
