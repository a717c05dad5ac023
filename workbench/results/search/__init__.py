"""What the trials of a search say about each table and each option, and which plan they recommend."""
