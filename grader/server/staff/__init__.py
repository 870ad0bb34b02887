"""What staff decide in the dashboard, and what they download."""
