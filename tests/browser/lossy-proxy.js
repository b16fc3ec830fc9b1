// A UDP proxy on loopback that adds latency and packet loss between clients and a server. The proxy works beneath QUIC,
// so a browser's own congestion control reacts as it would on a poor network.

import { createSocket } from "node:dgram";
import { once } from "node:events";

/** The constants of the Park-Miller random number generator, which makes the pattern of losses repeatable. */
const RANDOM_MULTIPLIER = 48271;
const RANDOM_MODULUS = 2147483647;

/**
 * Runs a proxy for the address `server` until the test ends. In the result, `server` is the address that clients
 * should use, and `packetsUp` counts the packets that clients have sent. A test may change the result's `rttMs` and
 * `loss`, a fraction that applies in each direction, at any time.
 */
export async function startLossyProxy(context, server, { rttMs = 0, loss = 0 } = {}) {
  const serverPort = Number(server.split(":").at(-1));
  const listener = createSocket("udp4").bind(0, "127.0.0.1");
  await once(listener, "listening");
  const proxy = { server: `127.0.0.1:${listener.address().port}`, rttMs, loss, packetsUp: 0 };
  /** A socket towards the server for each client's port, so that the server can tell the clients apart. */
  const upstreamSockets = new Map();
  let seed = 1;
  let isOpen = true;

  /** Drops the packet, or sends it from `socket` to `port` after half of the round trip. */
  const forward = (socket, packet, port) => {
    seed = (seed * RANDOM_MULTIPLIER) % RANDOM_MODULUS;
    if (seed / RANDOM_MODULUS < proxy.loss) return;
    setTimeout(() => isOpen && socket.send(packet, port, "127.0.0.1"), proxy.rttMs / 2);
  };
  listener.on("message", (packet, { port: clientPort }) => {
    if (!upstreamSockets.has(clientPort)) {
      const upstream = createSocket("udp4").bind(0, "127.0.0.1");
      upstream.on("message", (reply) => forward(listener, reply, clientPort));
      upstreamSockets.set(clientPort, upstream);
    }
    proxy.packetsUp++;
    forward(upstreamSockets.get(clientPort), packet, serverPort);
  });
  context.after(() => {
    isOpen = false;
    for (const socket of [listener, ...upstreamSockets.values()]) socket.close();
  });
  return proxy;
}
