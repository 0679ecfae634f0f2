"""A puppet's browser: one Firefox on a lasting profile, as a site's driver uses it."""
