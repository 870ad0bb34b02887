"""`foldlab audit`: faults of method in programs that belong to no lab."""
