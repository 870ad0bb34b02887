"""The learner's side of the trace. It records what a program does with rows, and judges nothing.

`recording.py` is the way in. `grader.core.method.evidence.trace` reads what is written here.
"""
