"""Lets a program that was written for another machine get as far as its evaluation.

Only an audit uses this. A graded program runs on the libraries as they are.
"""
