// A load generator for scripts/bench. It joins COUNT browser clients from one Chromium page to the room "range", and
// makes them strafe. It then prints the worst client's share of snapshots received, in the format of the bots' report.
// Usage: node crowd.js SERVER ADMIN COUNT SECONDS, with the admin's token in TICKBACK_ADMIN_TOKEN

import { join } from "node:path";
import { chromium } from "playwright-core";
import { CHROMIUM, OFFLINE_FLAGS, serveFolder } from "./chromium.js";

/**
 * Runs in the page. Plays `count` clients for `seconds`, and returns the lowest fraction of snapshots that any client
 * received. The clients' frames are spread over a tick, as the frames of separate machines would be.
 */
async function strafe({ count, seconds, ...options }) {
  const { joinArena } = await import("/index.js");
  const frameMs = 1000 / 60;
  const arenas = [];
  while (arenas.length < count)
    arenas.push(await joinArena({ ...options, room: "range", name: `web-${arenas.length}` }));
  const start = performance.now();
  const play = async (arena, index) => {
    for (let frame = 0; frame < seconds * 60; frame++) {
      await new Promise((done) => setTimeout(done, start + (frame + index / count) * frameMs - performance.now()));
      arena.setControls({ walk: [Math.sign(Math.sin(frame / 20 + index)), 0], yaw: 0 });
      arena.update();
      arena.events();
    }
    return 1 - arena.link().downlinkLoss;
  };
  return Math.min(...(await Promise.all(arenas.map(play))));
}

const [server, admin, count, seconds] = process.argv.slice(2);
const headers = { authorization: `Bearer ${process.env.TICKBACK_ADMIN_TOKEN}` };
const { web_sha256: hashes } = await (await fetch(`http://${admin}/certificate`, { headers })).json();
const site = await serveFolder(join(import.meta.dirname, "../../web/client"));
const browser = await chromium.launch({ executablePath: CHROMIUM, args: OFFLINE_FLAGS });
try {
  const page = await browser.newPage();
  await page.goto(site.url);
  const options = { server, certificateHashes: hashes, count: Number(count), seconds: Number(seconds) };
  console.log(JSON.stringify({ bots: [{ snapshot_share: await page.evaluate(strafe, options) }] }));
} finally {
  await browser.close();
  site.close();
}
