"""Run jobs in sandboxes, on this machine or a cluster, and keep their reports."""
