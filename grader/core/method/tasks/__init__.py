"""What checks call: each requirement is a composition of the rules."""
