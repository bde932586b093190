"""A loopback TCP relay in front of the lab's servers, with faults to switch on."""

import asyncio
import os
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Literal
from urllib.parse import urlsplit

from harness.cluster import Json, kubeconfig

LOOPBACK = "127.0.0.1"


@dataclass(eq=False)
class _Link:
    client: asyncio.StreamWriter
    silent: bool

    def reset(self) -> None:
        with suppress(OSError):
            no_linger = struct.pack("ii", 1, 0)
            self.client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
        self.client.transport.abort()


class Relay:
    """`kubeconfig` and `argocd_server` lead through it. `admit` says what becomes of new connections.

    A refused connection is accepted and reset at once, since a closed port could not count the attempts.
    """

    def __init__(self, round_trip: float = 0) -> None:
        self.round_trip = round_trip
        self.admit: Literal["relay", "refuse", "ignore"] = "relay"
        self.attempts: list[float] = []
        self._links: set[_Link] = set()
        self._servers: list[asyncio.Server] = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.kubeconfig: Json = kubeconfig()
        for entry in self.kubeconfig["clusters"]:
            entry["cluster"]["server"] = f"https://{self._front(entry['cluster']['server'])}"
        self.argocd_server = self._front(f"//{os.environ['ARGOCD_SERVER']}")

    def cut(self) -> None:
        """Resets every open connection."""
        for link in self._links.copy():
            self._loop.call_soon_threadsafe(link.reset)

    def silence(self) -> None:
        """Leaves every open connection open, and drops all that is sent on it."""
        for link in self._links.copy():
            link.silent = True

    def close(self) -> None:
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self.cut()

    def _front(self, url: str) -> str:
        start = asyncio.start_server(partial(self._serve, urlsplit(url).port), LOOPBACK, 0)
        server = asyncio.run_coroutine_threadsafe(start, self._loop).result()
        self._servers.append(server)
        return f"{LOOPBACK}:{server.sockets[0].getsockname()[1]}"

    async def _serve(self, port: int | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.attempts.append(monotonic())
        link = _Link(writer, silent=self.admit == "ignore")
        if self.admit == "refuse":
            return link.reset()
        self._links.add(link)
        with suppress(OSError):
            await asyncio.sleep(self.round_trip)  # What the TCP handshake would have cost.
            answers, server = await asyncio.open_connection(LOOPBACK, port)
            await asyncio.gather(self._carry(link, reader, server), self._carry(link, answers, writer))
        if not link.silent:
            link.reset()
            self._links.discard(link)

    async def _carry(self, link: _Link, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        """One direction. Chunks are in flight together, so the delay does not limit throughput."""
        in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def receive() -> None:
            with suppress(OSError):
                while chunk := await source.read(1 << 18):
                    in_flight.put_nowait((monotonic() + self.round_trip / 2, chunk))
            in_flight.put_nowait((0, b""))

        async def deliver() -> None:
            while (parcel := await in_flight.get())[1]:
                await asyncio.sleep(parcel[0] - monotonic())
                if not link.silent and not sink.is_closing():
                    sink.write(parcel[1])
            if not (link.silent and sink is link.client):
                sink.close()

        await asyncio.gather(receive(), deliver())
