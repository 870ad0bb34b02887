"""The rules of grading, which the command and the server both call."""
