"""Reads what a production server has logged about its queries, and groups the statements by their shape.

`formats` recognises a file, and `mysql_logs`, `postgres_logs` and `digests` yield its entries. `grouping`
counts those by shape, and `summary` keeps the result beside the prepared dataset.
"""
