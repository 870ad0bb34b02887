"""The learner's side: runs a program as a notebook would, and leaves nothing of it behind."""
