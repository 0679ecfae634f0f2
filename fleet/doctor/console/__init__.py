"""A Python prompt with a selenium-wire driver, for working on a site's selectors."""
