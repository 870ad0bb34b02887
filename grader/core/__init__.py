"""What runs inside Pyodide, unchanged, in both hosts: the standard library and pytest only."""
