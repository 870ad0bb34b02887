"""What a program did, as far as it can be seen. Nothing here says whether that was right."""
