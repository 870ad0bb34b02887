"""foldlab: an in-browser Python lab and autograder."""
