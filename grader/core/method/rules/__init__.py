"""From evidence to findings. A lab's checks and `foldlab audit` use the same rules."""
