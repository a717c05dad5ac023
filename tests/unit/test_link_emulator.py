"""The emulated link passes data on unchanged, and no sooner than its speed and latency allow."""

import asyncio
import os
import socket
import time

from workbench.agent.link_emulator import HOST, serve


async def echoed(payloads, bytes_per_second, latency_seconds):
    async def echo(reader, writer):
        writer.write(await reader.read())
        await writer.drain()
        writer.close()

    async def send(payload):
        reader, writer = await asyncio.open_connection(HOST, port)
        writer.write(payload)
        writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer

    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    async with await asyncio.start_server(echo, HOST, 0) as target:
        link = asyncio.create_task(
            serve(port, target.sockets[0].getsockname()[1], bytes_per_second, latency_seconds)
        )
        await asyncio.sleep(0.05)
        began = time.monotonic()
        answers = await asyncio.gather(*map(send, payloads))
        seconds = time.monotonic() - began
        await asyncio.sleep(0.05)
        link.cancel()
    return answers, seconds


def test_all_connections_share_the_speed():
    payloads = [os.urandom(200_000) for _ in range(4)]
    answers, seconds = asyncio.run(echoed(payloads, 4e6, 0))
    assert (answers, seconds > 0.2) == (payloads, True)


def test_a_new_connection_takes_two_round_trips():
    answers, seconds = asyncio.run(echoed([b"ping"], 1e9, 0.1))
    assert (answers, seconds > 0.2) == ([b"ping"], True)
