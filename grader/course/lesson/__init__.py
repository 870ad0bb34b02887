"""From the Markdown of lab.md and its translations to a Lesson."""
