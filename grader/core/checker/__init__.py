"""The checks' side: runs pytest against a program that it reaches only by messages."""
