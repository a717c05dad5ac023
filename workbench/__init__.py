"""Storage Workbench: compare database storage options on real servers."""
