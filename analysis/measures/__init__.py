"""What is measured of pages, nodes and puppets."""
