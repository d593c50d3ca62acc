import { once } from "node:events";
import { request as forward } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import * as current from "@modelcontextprotocol/client";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { startModel } from "../support/model.ts";
import { createSandbox, ROOT } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

const CLIENTS = [
  {
    name: "version 2 over HTTP",
    route: "mcp",
    Client: current.Client,
    Transport: current.StreamableHTTPClientTransport,
  },
  {
    name: "version 2 over SSE",
    route: "sse",
    Client: current.Client,
    Transport: current.SSEClientTransport,
  },
  {
    name: "version 1 over HTTP",
    route: "mcp",
    Client: OlderClient,
    Transport: StreamableHTTPClientTransport,
  },
  { name: "version 1 over SSE", route: "sse", Client: OlderClient, Transport: SSEClientTransport },
];

async function finish(child) {
  child.stdin.end();
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { code, output: stdout + stderr };
}

test("the official clients list the tools and start a task, over both transports", async () => {
  const sluice = await startSluice({ profiles: { edit: 'echo hi > "$$.txt"' } });
  await sluice.addProject();

  for (const { name, route, Client, Transport } of CLIENTS) {
    const { token } = await sluice.call("create_token", { name, role: "client" });
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(
      new Transport(new URL(`${sluice.credentials.url}/${route}/default`), { requestInit }),
    );

    const { tools } = await client.listTools();
    expect(tools.length, name).toBeLessThan(25);
    expect(tools.map((tool) => tool.name)).not.toContain("answer_ask");
    expect(tools.find((tool) => tool.name === "get_task").annotations).toMatchObject({
      readOnlyHint: true,
    });

    const started = await client.callTool({
      name: "start_task",
      arguments: { project: "shop", prompt: "Say hi", name },
    });
    await sluice.merged(started.structuredContent.task);
    const refused = await client.callTool({
      name: "update_project",
      arguments: { project: "shop", check: null },
    });
    expect(refused).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("forbidden") }],
    });

    await sluice.call("revoke_token", { token: name });
    await expect(client.listTools(), name).rejects.toThrow();
  }
});

test("the conformance scenarios that apply pass", async () => {
  const sluice = await startSluice();
  const { token } = await sluice.call("create_token", { name: "conformance", role: "client" });
  // The suite cannot send a token, so a proxy adds it and changes nothing else.
  const proxy = await serveOnLoopback((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const onward = forward(
      sluice.credentials.url + request.url,
      { method: request.method, headers },
      (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });

  const suite = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  for (const scenario of ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]) {
    const args = ["server", "--url", `${proxy.url}/mcp/default`, "--scenario", scenario];
    const { code, output } = await finish(sluice.sandbox.spawn([process.execPath, suite, ...args]));
    expect({ code, output }).toEqual({
      code: 0,
      output: expect.stringMatching(/Passed: ([1-9])\/\1, 0 failed/),
    });
  }
});

test("the real Claude Code program, set up by the line that `sluice mcp` prints, starts a task", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, profiles: { edit: "echo hi > a.txt" } });
  const repository = await sluice.addProject();
  const input = { project: "shop", prompt: "Say hi", name: "from-outside", model: "edit" };
  model.script("Queue the greeting", { mcp: "start_task", input }, { say: "Queued." });

  const [line] = JSON.parse(
    (await sluice.cli(["mcp", "--token", "my editor", "--json"])).stdout,
  ).claude;
  const script = `${line} && claude -p 'Queue the greeting' --allowedTools mcp__sluice__start_task`;
  const claude = await finish(
    sandbox.spawn(["sh", "-c", script], {
      cwd: repository.checkout,
      env: model.profiles.claude.env,
    }),
  );
  expect(claude).toEqual({ code: 0, output: expect.stringContaining("Queued.") });

  await sluice.merged({ id: "from-outside" });
  expect((await sluice.call("list_events", { type: "task_queued" })).events).toMatchObject([
    { actor: "my editor" },
  ]);
});
