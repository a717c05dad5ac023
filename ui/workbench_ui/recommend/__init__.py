"""The Recommend page, which asks a few questions and shows the search for a plan."""
