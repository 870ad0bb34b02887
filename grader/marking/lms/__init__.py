"""Rosters, gradebooks and Gradescope: what is exchanged with a learning platform."""
