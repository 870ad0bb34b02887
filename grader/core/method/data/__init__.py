"""A lab's datasets, and the other versions of them that a program is run on."""
