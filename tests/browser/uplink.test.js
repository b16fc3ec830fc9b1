// Measures what a browser's congestion control does to its inputs, beside a native client's. docs/web.md has the table.

import assert from "node:assert/strict";
import { test } from "node:test";
import { folder, open, serve, site, sleep, start } from "./harness.js";
import { poorPath } from "./path.js";

const [WARM_MS, MEASURED_MS] = [5000, Number(process.env.UPLINK_S ?? 12) * 1000];
const LOSSES = (process.env.UPLINK_LOSSES ?? "0.05").split(" ").map(Number);

/** Runs in the page. */
async function strafe(options) {
  const arena = await (await import("/index.js")).joinArena({ room: "arena", ...options });
  const frame = () => {
    arena.setControls({ walk: [Math.sign(Math.sin(performance.now() / 300)), 0], yaw: performance.now() / 1000 });
    arena.update();
    requestAnimationFrame(frame);
  };
  frame();
}

for (const loss of LOSSES) {
  test(`at 150 ms and ${loss * 100}% loss`, async (context) => {
    const measure = async (client, connect) => {
      const server = await serve(context, "[room.arena]");
      // The handshake is not what is measured.
      const path = await poorPath(context, server.join.server, { rttMs: 150 });
      await connect(server, path.server);
      for (let tries = 0; !(await server.metric("tickback_players")); await sleep(100)) assert.ok(tries++ < 300);
      path.loss = loss;
      await sleep(WARM_MS);
      const series = [
        "client_ticks_total",
        'mode_events_total{name="late_inputs"}',
        "loss_ratio_sum",
        "loss_ratio_count",
      ];
      const read = async () => [
        path.packetsUp,
        ...(await Promise.all(series.map((it) => server.metric(`tickback_${it}`)))),
      ];
      const before = await read();
      await sleep(MEASURED_MS);
      const [packets, ticks, late, lost, seconds] = (await read()).map((value, index) => value - before[index]);
      const percent = (share) => `${(share * 100).toFixed(1)}%`;
      context.diagnostic(
        `${client}: ${Math.round((packets * 60) / ticks)} packets a second, ${percent(lost / seconds)} of datagrams lost, ` +
          `${percent(late / ticks)} of inputs late`,
      );
      return { lost: lost / seconds, late: late / ticks };
    };
    const page = await open(context, await site(context));
    const [browser] = await Promise.all([
      measure("browser", ({ join }, server) => page.evaluate(strafe, { ...join, server })),
      measure("native", ({ said }, server) => {
        const cwd = folder({ "bots.toml": "duration_s = 3600\n[[bot]]\nmove = 'strafe'" });
        start(context, ["bots", "bots.toml", "--server", server, "--cert-sha256", said["cert-sha256"]], cwd);
      }),
    ]);
    if (loss <= 0.05) assert.ok(browser.lost < 0.25 && browser.late < 0.25, "the browser holds its datagrams back");
  });
}

test("a page whose frames run back to back, with no task between them, sends every datagram", async (context) => {
  const [server, page] = [await serve(context, "[room.arena]"), await open(context, await site(context))];
  const lost = await page.evaluate(async (options) => {
    const arena = await (await import("/index.js")).joinArena({ room: "arena", ...options });
    for (let burst = 0; burst < 80; burst++) {
      for (let frame = 0; frame < 3; frame++) {
        arena.update();
        for (const until = performance.now() + 17; performance.now() < until;) await null;
      }
      await new Promise((done) => setTimeout(done, 15));
    }
    return arena.link().uplinkLoss;
  }, server.join);
  assert.ok(lost < 0.1, `the server missed ${lost} of them`);
});
