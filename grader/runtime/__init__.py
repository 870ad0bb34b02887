"""Obtain, verify, snapshot and run Pyodide."""
