"""One QUIC connection to a room, with the pinned certificate, the handshake, changes of map and the clock.

This module knows nothing of any mode. `play.py` opens a connection with `join`, and passes the mode's messages between
the connection and an `Arena`.
"""

import asyncio
import socket
import ssl
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aioquic.asyncio.protocol import QuicConnectionProtocol
from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from cryptography.hazmat.primitives.hashes import SHA256

from clock import Clock
from level import Level, LevelDownload
from messages import FIRST_MODE_TAG, Goodbye, LevelPiece, NextMap, Pong, Tag, Welcome, encode_ready_for_map
from notices import Notice, read_notice
from wire import MalformedError, Message, decode_whole, split_messages

CLOSE_CODE_LEFT = 1
# The client's first bidirectional stream, in QUIC's numbering.
STREAM_ID = 0
JOIN_TIMEOUT_S = 30
MAX_UNSENT_DATAGRAMS = 3
MAX_UNREAD_ITEMS = 65536


class ClosedError(Exception):
    """The connection has ended, or could not be made."""


@dataclass(frozen=True)
class MapLoaded:
    """A Welcome and its level. The mode's state starts afresh from each."""

    welcome: Welcome
    level: Level | None


@dataclass(frozen=True)
class Datagram:
    """The mode's messages from one of the room's datagrams."""

    messages: list[Message]


# A bare `Message` is one of the mode's messages from the stream.
Received = MapLoaded | Notice | Datagram | Message


class Connection(QuicConnectionProtocol):
    """Handles the messages that every room has in common, and queues the rest for `receive`."""

    def __init__(self, quic: QuicConnection, fingerprint: str, hello: Message) -> None:
        super().__init__(quic)
        self.clock = Clock()
        self.malformed_datagrams = 0
        # This event is set by the first Welcome, or by the end of the connection.
        self.answered = asyncio.Event()
        self._fingerprint = fingerprint.strip().replace(":", "").lower()
        self._hello = hello
        # The tick at which the present map started. It is None before the first Welcome and during a change of map.
        self._map_start: int | None = None
        self._partial_message = b""
        self._download = LevelDownload()
        self._levels_by_hash: dict[bytes, Level] = {}
        self._unread: deque[Received] = deque()
        self._error: ClosedError | None = None

    def receive(self) -> Iterator[Received]:
        """Yields everything that has arrived since the last call, and then raises ClosedError if the room is gone."""
        while self._unread:
            yield self._unread.popleft()
        if self._error:
            raise self._error

    def send_datagram(self, message: Message) -> None:
        """Sends a Ping and then the mode's `message`. During a change of map, only the Ping is sent."""
        datagram = self.clock.next_ping().encode()
        if self._map_start is not None:
            datagram += message.encode()
        self._quic.send_datagram_frame(datagram)
        # aioquic has no public way to limit its queue, and a long queue would deliver inputs late.
        while len(self._quic._datagrams_pending) > MAX_UNSENT_DATAGRAMS:
            self._quic._datagrams_pending.popleft()
        self.transmit()

    def send_on_stream(self, message: Message) -> None:
        self._quic.send_stream_data(STREAM_ID, message.encode())
        self.transmit()

    def quic_event_received(self, event: events.QuicEvent) -> None:
        if self._error:
            return
        try:
            match event:
                case events.HandshakeCompleted():
                    self._check_certificate()
                    self.send_on_stream(self._hello)
                case events.StreamDataReceived(data=data):
                    messages, self._partial_message = split_messages(self._partial_message + data)
                    for message in messages:
                        self._handle_stream_message(message)
                case events.DatagramFrameReceived(data=data):
                    self._handle_datagram(data)
                case events.ConnectionTerminated(error_code=code, reason_phrase=reason):
                    raise ClosedError(f"closed with code {code}: {reason!r}")
            if len(self._unread) > MAX_UNREAD_ITEMS:
                raise ClosedError("the server sends faster than the client reads")
        except (ClosedError, MalformedError) as error:
            self._error = ClosedError(error)
            self.answered.set()

    def _check_certificate(self) -> None:
        # aioquic has checked that the server holds the certificate's key, but has no public way to get the certificate.
        certificate = self._quic.tls._peer_certificate
        found = certificate.fingerprint(SHA256()).hex() if certificate else None
        if found != self._fingerprint:
            raise ClosedError(f"the server's certificate has another fingerprint, {found}")

    def _handle_stream_message(self, message: Message) -> None:
        match message.tag:
            case Tag.LEVEL_PIECE:
                self._download.add(decode_whole(message.body, LevelPiece.read))
            case Tag.WELCOME:
                self._handle_welcome(decode_whole(message.body, Welcome.read))
            case Tag.NOTICE:
                self._unread.append(decode_whole(message.body, read_notice))
            case Tag.NEXT_MAP:
                self._handle_next_map(decode_whole(message.body, NextMap.read))
            case Tag.GOODBYE:
                goodbye = decode_whole(message.body, Goodbye.read)
                raise ClosedError(f"closed with code {goodbye.code}: {goodbye.reason!r}")
            case tag if tag >= FIRST_MODE_TAG:
                self._unread.append(message)
            case tag:
                raise MalformedError(f"the stream has a message with the unexpected tag {tag}")

    def _handle_welcome(self, welcome: Welcome) -> None:
        level = None
        if welcome.level_hash is not None:
            level = self._levels_by_hash.get(welcome.level_hash) or self._download.finish(welcome.level_hash)
            self._levels_by_hash[welcome.level_hash] = level
        self._map_start = welcome.map_start
        self._unread.append(MapLoaded(welcome, level))
        self.answered.set()

    def _handle_next_map(self, next_map: NextMap) -> None:
        self._map_start = None
        needs_level = next_map.level_hash is not None and next_map.level_hash not in self._levels_by_hash
        last_ping = self.clock.last_ping_subticks
        ready = encode_ready_for_map(next_map.map_start, needs_level=needs_level, last_ping_subticks=last_ping)
        self.send_on_stream(ready)

    def _handle_datagram(self, data: bytes) -> None:
        if self._map_start is None:
            return
        try:
            messages, rest = split_messages(data)
            if rest or not messages or messages[0].tag != Tag.PONG:
                raise MalformedError("a datagram is not a Pong and then whole messages")
            pong = decode_whole(messages[0].body, Pong.read)
        except MalformedError:
            self.malformed_datagrams += 1
            return
        if pong.tick >= self._map_start:
            self.clock.handle_pong(pong)
            self._unread.append(Datagram(messages[1:]))


@asynccontextmanager
async def join(server: str, fingerprint: str, hello: Message) -> AsyncIterator[Connection]:
    """Joins a room of `server`, which is HOST:PORT, and leaves the room at the end of the `async with` block.

    The block starts once the server has answered. If the answer was a refusal, `Connection.receive` raises the error.
    """
    loop = asyncio.get_running_loop()
    host, _, port = server.rpartition(":")
    try:
        addresses = await loop.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise ClosedError(f"cannot find the server {server!r}, which should be HOST:PORT: {error}") from error
    # IPv4 is preferred, since every server has it.
    family, *_, address = min(addresses, key=lambda entry: entry[0] != socket.AF_INET)

    # The fingerprint takes the place of an authority, and is checked before the Hello is sent.
    settings = QuicConfiguration(alpn_protocols=["tickback"], max_datagram_frame_size=1200, verify_mode=ssl.CERT_NONE)
    connection = Connection(QuicConnection(configuration=settings), fingerprint, hello)
    transport, _ = await loop.create_datagram_endpoint(lambda: connection, family=family)
    try:
        connection.connect(address)
        try:
            await asyncio.wait_for(connection.answered.wait(), JOIN_TIMEOUT_S)
        except TimeoutError:
            raise ClosedError(f"no answer from {server}; is it running, and its UDP port open?") from None
        yield connection
    finally:
        connection.close(CLOSE_CODE_LEFT)
        transport.close()
