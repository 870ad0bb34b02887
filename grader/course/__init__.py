"""From a lab folder to an immutable Lab."""
