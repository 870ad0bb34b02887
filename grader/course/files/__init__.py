"""An author's files: finding them, reading text and settings, and reporting their faults."""
