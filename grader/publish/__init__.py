"""Verifying labs, and publishing them as a static site or as a kit."""
