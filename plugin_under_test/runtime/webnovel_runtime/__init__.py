"""Gates, commits and projections for a long Chinese web novel."""
