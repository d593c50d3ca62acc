import { createHmac } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { reservePort } from "../support/ports.ts";
import { until } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

async function startReceiver() {
  const received = [];
  const { server, url } = await serveOnLoopback(
    async (request, response) => {
      received.push({ path: request.url, headers: request.headers, body: await text(request) });
      response.end();
    },
    await reservePort(),
  );
  return { server, url, received };
}

test("an alert reaches a receiver once, after the receiver was down and the server restarted", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject({ merge: "manual" });
  const { server, url, received } = await startReceiver();
  await once(server.close(), "close");
  await sluice.call("set_alert_channel", {
    name: "hook",
    kind: "webhook",
    url: `${url}/private`,
    secret: "key",
  });
  const channel = async () => (await sluice.call("list_alert_channels", {})).channels[0];

  const task = await sluice.start("edit", { name: "greet" });
  await until(async () => (await channel()).last_error);
  expect(await channel()).toMatchObject({
    origin: url,
    waiting: 1,
    last_error: "It could not be reached.",
  });
  await sluice.server.kill();
  await once(server.listen(Number(new URL(url).port), "127.0.0.1"), "listening");
  await sluice.startServer();

  await until(() => received.length > 0);
  // Alerts go in order, so by the time that this one arrives, a repeat of the first would have.
  await sluice.call("test_alert_channel", { name: "hook" });
  await until(async () => (await channel()).waiting === 0);
  expect(received.map(({ body }) => JSON.parse(body))).toMatchObject([
    {
      topic: "ask",
      text: expect.stringContaining("greet"),
      link: `${sluice.credentials.url}/tasks/${task.id}?workspace=default`,
    },
    { topic: "test" },
  ]);
  const [{ headers, body }] = received;
  const signed = createHmac("sha256", "key")
    .update(`${headers["sluice-timestamp"]}.${body}`)
    .digest("hex");
  expect(headers["sluice-signature"]).toBe(`sha256=${signed}`);
});

test("Slack gets no mention, ntfy gets its link, and a channel gets only its topics", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject({ merge: "manual" });
  const { url, received } = await startReceiver();
  for (const args of [
    ["slack", `${url}/slack`],
    ["ntfy", `${url}/ntfy`],
    ["ntfy", `${url}/quiet`, "--name", "quiet", "--topic", "digest"],
  ]) {
    expect((await sluice.cli(["alert", "add", ...args])).code).toBe(0);
  }

  const task = await sluice.start("edit", { name: "<!channel> @here 修复" });
  await until(() => received.length === 2);
  const at = (path) => received.find((each) => each.path === path);
  expect(JSON.parse(at("/slack").body).text).toContain("&lt;!channel&gt; @\u200bhere 修复");
  expect(at("/ntfy")).toMatchObject({
    body: expect.stringContaining("修复"),
    headers: { click: expect.stringContaining(task.id) },
  });
  expect(
    (await sluice.call("list_alert_channels", {})).channels.find(({ name }) => name === "quiet"),
  ).toMatchObject({ waiting: 0, last_sent_at: null });
});
