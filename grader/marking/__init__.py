"""Submissions in; grades, feedback and gradebooks out."""
