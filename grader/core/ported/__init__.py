"""Runs the tests of an assignment that was written for nbgrader or Otter, by that tool's rules."""
