"""Serves Docker's named pipe on Windows, by passing each connection to an engine on 127.0.0.1.

As in Docker's own pipe, an empty message ends one side's output.
"""

import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Listener
from threading import Thread


def forward_requests(pipe, engine):
    with suppress(OSError, EOFError):
        while data := pipe.recv_bytes():
            engine.sendall(data)
    with suppress(OSError):
        engine.shutdown(socket.SHUT_WR)


def relay(pipe, port):
    with pipe, socket.create_connection(("127.0.0.1", port)) as engine:
        (requests := Thread(target=forward_requests, args=(pipe, engine))).start()
        with suppress(OSError):
            while data := engine.recv(1 << 16):
                pipe.send_bytes(data)
            pipe.send_bytes(b"")
        requests.join()


if __name__ == "__main__":
    with Listener(r"\\.\pipe\docker_engine") as listener:
        print("ready", flush=True)
        while True:
            Thread(target=relay, args=(listener.accept(), int(sys.argv[1]))).start()
