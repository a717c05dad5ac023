"""The load generator, which sends a step's statements to the server and times the replies.

`pool` starts the `worker` processes. A worker runs fixed lists of statements with a thread for each
connection (`clients`), or repeats a workload on many connections in one thread (`event_loop`, `mix_loop`).
Both report their results as `stats.LoadStats`. This file imports nothing, so that workers start quickly.
"""
