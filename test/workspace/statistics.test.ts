import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../src/contract/limits.ts";
import { AGENTS } from "./agents.ts";
import { inWorld } from "./world.ts";

const costly = (turn) => ({ ...AGENTS.sloppy(turn), cost: 1.5 });
const names = (tasks) => tasks.map(({ name }) => name);

test("the digest, the charts and the metrics count what merged, what it cost and what is stuck", () =>
  inWorld({ agents: { costly } }, (world) => {
    world.start("yesterday").reaches("merged");
    world.downtime(DAY_MS);
    const since = world.now;
    world.start("repaired", { model: "costly" }).reaches("merged");
    world.start("broken", { model: "crashing" }).reaches("failed");
    const homeless = world.start("homeless", { machine: "mac" });
    world.start("patient", { needs: [homeless.id] });

    const digest = world.call("get_digest", { since });
    expect([digest.merged, digest.failed, digest.stuck].map(names)).toEqual([
      ["repaired"],
      ["broken"],
      ["homeless"],
    ]);
    expect(digest).toMatchObject({ merged_count: 1, cost_usd: 3 });
    expect(world.call("get_statistics", { days: 3 }).days).toEqual([
      { day: "2026-05-31", merges: 0, cost_usd: 0, gate_failures: 0 },
      { day: "2026-06-01", merges: 1, cost_usd: 0, gate_failures: 0 },
      { day: "2026-06-02", merges: 1, cost_usd: 3, gate_failures: 1 },
    ]);
    expect(world.call("get_metrics").text.split("\n")).toEqual(
      expect.arrayContaining([
        'sluice_tasks{state="queued"} 2',
        "sluice_merges_total 2",
        "sluice_cost_usd_total 3",
      ]),
    );
  }));

test("a task that waits for a loaded machine is stuck, unless other tasks are at work", () =>
  inWorld({ machine: { loaded: "The load is 2.1 a core." } }, (world) => {
    world.start("plain");
    expect(names(world.call("get_digest").stuck)).toEqual(["plain"]);
    world.start("urgent", { priority: "urgent", model: "slow" });
    expect(world.call("get_digest").stuck).toEqual([]);
  }));

test("the morning's digest is alerted once, however long the server was away, and not after a quiet day", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { time_zone: "Europe/Oslo" });
    world.call("set_alert_channel", {
      name: "phone",
      kind: "ntfy",
      url: "https://ntfy.test/topic",
    });
    world.start("cart").reaches("merged");
    world.downtime(16 * HOUR_MS);
    expect(world.events("digest")).toEqual([]);

    world.downtime(3 * DAY_MS);
    const [delivery] = world.core.claimAlerts();
    expect(delivery.alert).toMatchObject({ topic: "digest", text: "1 task merged: cart." });
    expect(world.core.claimAlerts()).toEqual([]);
    world.core.settleAlert(delivery, null);

    world.downtime(DAY_MS);
    expect(world.events("digest")).toHaveLength(1);
    expect(world.core.claimAlerts()).toEqual([]);
  }));
