"""What runs inside Pyodide to host the core. Only the standard library may be assumed."""
