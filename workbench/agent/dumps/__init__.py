"""Reading users' dumps into a throwaway server, and saving what it then holds as a prepared dataset."""
