"""A model over a labelled set: its accuracy, and the heads that it can spare."""
