"""A weighted mix of queries, which the step `query` runs in place of one SQL text.

`queries` parses a mix that the user wrote. `from_log` derives one from a log's shapes, with `screening` and
`binding`. `measurement` runs it.
"""
