"""From submissions to results, reports and gradebooks."""
