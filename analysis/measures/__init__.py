"""What is measured of pages and puppets."""
