"""The files and pages that staff and learners take away."""
