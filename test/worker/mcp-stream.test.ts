import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { McpStream } from "../../durable-objects/mcp-stream.ts";

test("an idle MCP stream ends before its heartbeats use up the free plan's subrequests", () =>
  runInDurableObject(env.MCP_STREAMS.getByName("idle"), async (_, state) => {
    const call = vi.fn(async () => ({ ok: true }));
    const stream = new McpStream(state, { WORKSPACES: { getByName: () => ({ call }) } });
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());

    const reader = stream.fetch(new Request("https://sluice.test/sse/idle")).body.getReader();
    for (let beat = 0; beat < 1_100 && !(await reader.read()).done; beat++)
      await vi.advanceTimersToNextTimerAsync();
    expect(stream.isOpenFor("")).toBe(false);
    expect(call).toHaveBeenCalledTimes(900);
  }));
