"""What learners send to the server, and what it tells them."""
