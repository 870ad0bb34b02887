"""Archives that carry foldlab and a course to Gradescope, or to a machine with no network."""
