"""Turns an nbgrader source notebook or an Otter master into the files of a lab."""
