// A poor path between a client and a server on loopback, beneath QUIC.

import { createSocket } from "node:dgram";
import { once } from "node:events";

/** Its `loss` and `rttMs` can be changed at any time. `packetsUp` counts what clients have sent. */
export async function poorPath(context, server, { rttMs = 0, loss = 0 } = {}) {
  const [front, backs] = [createSocket("udp4").bind(0, "127.0.0.1"), new Map()];
  await once(front, "listening");
  const path = { server: `127.0.0.1:${front.address().port}`, rttMs, loss, packetsUp: 0 };
  let [seed, isOpen] = [1, true];
  const pass = (socket, packet, port) => {
    seed = (seed * 48271) % 2147483647;
    if (seed / 2147483647 >= path.loss)
      setTimeout(() => isOpen && socket.send(packet, port, "127.0.0.1"), path.rttMs / 2);
  };
  front.on("message", (packet, { port }) => {
    if (!backs.has(port)) {
      backs.set(
        port,
        createSocket("udp4")
          .bind(0, "127.0.0.1")
          .on("message", (answer) => pass(front, answer, port)),
      );
    }
    path.packetsUp++;
    pass(backs.get(port), packet, Number(server.split(":").at(-1)));
  });
  context.after(() => {
    isOpen = false;
    for (const socket of [front, ...backs.values()]) socket.close();
  });
  return path;
}
