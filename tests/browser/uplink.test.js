// Measures how a browser's congestion control delays and drops a client's inputs under packet loss, and compares the
// browser with a native client. UPLINK_LOSSES lists the loss rates to try, and UPLINK_S sets the seconds of each
// measurement. tests/system/test_web.py runs this file, and docs/web.md has a table of the results.

import assert from "node:assert/strict";
import { test } from "node:test";
import { makeTempFolder, openPage, serve, serveSite, sleep, startTickback } from "./harness.js";
import { startLossyProxy } from "./lossy-proxy.js";

const WARM_UP_MS = 5000;
const MEASURED_MS = Number(process.env.UPLINK_S ?? 12) * 1000;
const LOSSES = (process.env.UPLINK_LOSSES ?? "0.05").split(" ").map(Number);

/** Runs in the page. Joins, and then strafes and turns in every frame, so that every input differs. */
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
  test(`a browser's inputs get through at 150 ms and ${loss * 100}% loss`, async (context) => {
    /** Connects one client to its own server, and returns the fractions of lost datagrams and of late inputs. */
    const measure = async (client, connect) => {
      const server = await serve(context, "[room.arena]");
      // The loss starts only after the join, since the handshake is not being measured.
      const proxy = await startLossyProxy(context, server.joinOptions.server, { rttMs: 150 });
      await connect(server, proxy.server);
      for (let tries = 0; !(await server.metric("tickback_players")); await sleep(100)) assert.ok(tries++ < 300);
      proxy.loss = loss;
      await sleep(WARM_UP_MS);
      const series = [
        "client_ticks_total",
        'mode_events_total{name="late_inputs"}',
        "loss_ratio_sum",
        "loss_ratio_count",
      ];
      const readCounters = async () => [
        proxy.packetsUp,
        ...(await Promise.all(series.map((name) => server.metric(`tickback_${name}`)))),
      ];
      const before = await readCounters();
      await sleep(MEASURED_MS);
      const [packets, ticks, late, lost, seconds] = (await readCounters()).map((value, index) => value - before[index]);
      const percent = (share) => `${(share * 100).toFixed(1)}%`;
      context.diagnostic(
        `${client}: ${Math.round((packets * 60) / ticks)} packets a second, ${percent(lost / seconds)} of datagrams lost, ` +
          `${percent(late / ticks)} of inputs late`,
      );
      return { lost: lost / seconds, late: late / ticks };
    };
    const page = await openPage(context, await serveSite(context));
    const [browser] = await Promise.all([
      measure("browser", ({ joinOptions }, server) => page.evaluate(strafe, { ...joinOptions, server })),
      measure("native", ({ announced }, server) => {
        const cwd = makeTempFolder({ "bots.toml": "duration_s = 3600\n[[bot]]\nmove = 'strafe'" });
        startTickback(
          context,
          ["bots", "bots.toml", "--server", server, "--cert-sha256", announced["cert-sha256"]],
          cwd,
        );
      }),
    ]);
    if (loss <= 0.05) assert.ok(browser.lost < 0.25 && browser.late < 0.25, "the browser holds its datagrams back");
  });
}

test("a page whose frames run back to back, with no task between them, sends every datagram", async (context) => {
  const server = await serve(context, "[room.arena]");
  const page = await openPage(context, await serveSite(context));
  const lost = await page.evaluate(async (options) => {
    const arena = await (await import("/index.js")).joinArena({ room: "arena", ...options });
    for (let burst = 0; burst < 80; burst++) {
      for (let frame = 0; frame < 3; frame++) {
        arena.update();
        // Awaiting `null` runs microtasks, but never lets the browser run a task.
        for (const until = performance.now() + 17; performance.now() < until;) await null;
      }
      await new Promise((done) => setTimeout(done, 15));
    }
    return arena.link().uplinkLoss;
  }, server.joinOptions);
  assert.ok(lost < 0.1, `the server missed ${lost} of them`);
});
