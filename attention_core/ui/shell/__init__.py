"""What surrounds every page: the heading, Share, Export and lessons."""
