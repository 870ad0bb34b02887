"""From labs to a static site."""
