"""The search for a storage for each table. Only `rounds` and `loads` touch a running trial."""
