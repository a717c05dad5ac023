"""The program that runs next to a server. It imports only a driver and the standard library."""
