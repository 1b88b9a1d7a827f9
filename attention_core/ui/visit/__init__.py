"""One visitor's use of the app: where they are, what they chose, and the work done for them."""
