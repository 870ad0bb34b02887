"""A course as a static site."""
