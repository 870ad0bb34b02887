"""Scripts for working on foldlab. None is installed with it."""
