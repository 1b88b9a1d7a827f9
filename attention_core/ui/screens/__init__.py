"""The parts of each page, in a folder with the page's name."""
