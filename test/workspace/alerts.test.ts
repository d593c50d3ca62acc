import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const LIMITED = { reason: "It answered HTTP 429.", isRateLimited: true };

function addChannel(world, name: string, alerts: number): void {
  world.call("set_alert_channel", { name, kind: "ntfy", url: `https://ntfy.test/${name}` });
  for (let count = 0; count < alerts; count++) world.call("test_alert_channel", { name });
}

function deliverAll(world) {
  const sent = [];
  while (world.core.hasDueAlerts()) {
    for (const delivery of world.core.claimAlerts()) {
      sent.push(delivery.alert);
      world.core.settleAlert(delivery, null);
    }
  }
  return sent;
}

/** Fails the next try, and checks that nothing is offered until exactly `waitMs` has passed. */
function expectWait(world, failure: object, waitMs: number): void {
  const [delivery] = world.core.claimAlerts();
  world.core.settleAlert(delivery, failure);
  world.call("test_alert_channel", { name: delivery.channel.name });
  world.restartServer();
  world.downtime(waitMs - 1);
  expect(world.core.claimAlerts()).toEqual([]);
  world.downtime(1);
  expect(world.core.hasDueAlerts()).toBe(true);
}

test("a 429 that names no wait holds the whole channel from a minute up to an hour", () =>
  inWorld({}, (world) => {
    addChannel(world, "phone", 1);
    for (const minutes of [1, 2, 4, 8, 16, 32, 60, 60])
      expectWait(world, LIMITED, minutes * MINUTE_MS);
    expect(deliverAll(world)).toHaveLength(9);

    world.call("test_alert_channel", { name: "phone" });
    expectWait(world, { reason: "It answered HTTP 500." }, SECOND_MS);
  }));

test("Retry-After is obeyed for up to a day, and no alert expires while it waits", () =>
  inWorld({}, (world) => {
    addChannel(world, "phone", 1);
    expectWait(world, { ...LIMITED, retryAfterMs: 5 * SECOND_MS }, 5 * SECOND_MS);
    expectWait(world, { reason: "It answered HTTP 503.", retryAfterMs: HOUR_MS }, HOUR_MS);
    expectWait(world, { ...LIMITED, retryAfterMs: Number.POSITIVE_INFINITY }, DAY_MS);
    expect(deliverAll(world)).toHaveLength(4);
  }));

test("one channel's 429 does not hold another", () =>
  inWorld({}, (world) => {
    addChannel(world, "phone", 2);
    world.core.settleAlert(world.core.claimAlerts()[0], LIMITED);
    addChannel(world, "desk", 1);
    expect(deliverAll(world)).toMatchObject([{ channel: "desk" }]);
  }));

test("a channel whose queue overflowed is told so first", () =>
  inWorld({ isTooLargeToCheck: true }, (world) => {
    addChannel(world, "phone", LIMITS.waiting_alerts + 3);
    const [first, ...rest] = deliverAll(world);
    expect(first.text).toContain("the oldest were dropped");
    expect(rest.map(({ title }) => title)).toEqual(
      Array(LIMITS.waiting_alerts - 1).fill("A test from Sluice"),
    );
  }));
