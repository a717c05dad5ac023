"""The rows of the built-in datasets. They are made in a process of their own, which can be stopped."""

COUNTS_FILE = "counts.json"
