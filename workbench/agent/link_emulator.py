"""A TCP proxy on 127.0.0.1 that gives all its connections together one link's speed and latency.

python -m workbench.agent.link_emulator PORT TARGET_PORT BYTES_PER_SECOND LATENCY_SECONDS
"""

import asyncio
import sys
import time
from contextlib import suppress

HOST = "127.0.0.1"
_LARGEST_BLOCK_BYTES = 1 << 18
_QUEUE_SECONDS = 0.02  # how far a sender may get ahead of the link, as in a router's buffer


class Direction:
    """One direction of the link. It sends one block at a time, and each arrives half a round trip later."""

    def __init__(self, bytes_per_second: float, latency_seconds: float) -> None:
        self._bytes_per_second, self._delay_seconds = bytes_per_second, latency_seconds / 2
        self._block_bytes = min(int(bytes_per_second * _QUEUE_SECONDS), _LARGEST_BLOCK_BYTES)
        self._free_at = 0.0
        self._most_blocks = int(bytes_per_second * latency_seconds / self._block_bytes) + 256

    async def forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Pass one connection's data on until it ends."""
        in_flight = asyncio.Queue[tuple[float, bytes]](self._most_blocks)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_deliver(in_flight, writer))
            while block := await reader.read(self._block_bytes):
                self._free_at = max(self._free_at, time.monotonic()) + len(block) / self._bytes_per_second
                await in_flight.put((self._free_at + self._delay_seconds, block))
                await _sleep_until(self._free_at - _QUEUE_SECONDS)
            await in_flight.put((0, b""))


async def _deliver(in_flight: asyncio.Queue[tuple[float, bytes]], writer: asyncio.StreamWriter) -> None:
    while (sent := await in_flight.get())[1]:
        await _sleep_until(sent[0])
        writer.write(sent[1])
        await writer.drain()
    writer.write_eof()


async def _sleep_until(moment: float) -> None:
    await asyncio.sleep(max(moment - time.monotonic(), 0))


async def serve(port: int, target_port: int, bytes_per_second: float, latency_seconds: float) -> None:
    up, down = (Direction(bytes_per_second, latency_seconds) for _ in range(2))

    async def connect(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        await asyncio.sleep(latency_seconds)  # TCP's handshake
        writers = [to_client]
        with suppress(OSError, ExceptionGroup):  # either end may hang up at any time
            from_target, to_target = await asyncio.open_connection(
                HOST, target_port, limit=_LARGEST_BLOCK_BYTES
            )
            writers.append(to_target)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(up.forward(from_client, to_target))
                tasks.create_task(down.forward(from_target, to_client))
        for writer in writers:
            writer.close()

    await (await asyncio.start_server(connect, HOST, port, limit=_LARGEST_BLOCK_BYTES)).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4])))
