"""Lets a notebook that was written for older libraries get as far as its evaluation.

Only `foldlab audit` uses this. A graded program runs on the libraries as they are.
"""
