"""The hand-in service: the static site, an API for learners and a dashboard for staff."""
