"""The manual's reference pages, written from the code. `make reference` rewrites them."""
