"""Relays one client's UDP packets to a server on loopback, with delay, jitter and loss in both directions."""

import heapq
import itertools
import random
import select
import socket
import threading
import time
from contextlib import contextmanager

POLL_S = 0.05


@contextmanager
def lossy_link(server_address, rtt_ms, jitter_ms, loss):
    """Yields the HOST:PORT that a client dials in place of `server_address`."""
    host, port = server_address.rsplit(":", 1)
    server = (host, int(port))
    stopping = threading.Event()

    def relay(udp):
        rng = random.Random(1)
        client = None
        # A heap of (time due, order of arrival, packet, destination).
        in_flight = []
        arrivals = itertools.count()
        while not stopping.is_set():
            wait_s = in_flight[0][0] - time.monotonic() if in_flight else POLL_S
            if select.select([udp], [], [], max(wait_s, 0))[0]:
                packet, source = udp.recvfrom(65536)
                if source != server:
                    client = source
                destination = client if source == server else server
                delay_s = (rtt_ms + rng.uniform(-jitter_ms, jitter_ms)) / 2000
                if rng.random() >= loss:
                    heapq.heappush(in_flight, (time.monotonic() + delay_s, next(arrivals), packet, destination))
            while in_flight and in_flight[0][0] <= time.monotonic():
                _, _, packet, destination = heapq.heappop(in_flight)
                udp.sendto(packet, destination)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=relay, args=[udp])
        thread.start()
        try:
            yield f"127.0.0.1:{udp.getsockname()[1]}"
        finally:
            stopping.set()
            thread.join()
