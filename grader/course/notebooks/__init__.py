"""Jupyter notebooks: the file format, a lab written as one, and a starter exported as one."""
