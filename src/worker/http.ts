import { Hono } from "hono";
import { workspaceStub } from "../../durable-objects/environment.ts";
import { Refusal } from "../contract/refusal.ts";
import { type App, ask, callerOf, invoke, readText, refusalResponse } from "./call.ts";
import { requireTokenOf } from "./cookies.ts";

const MAX_KEY_CHARS = 200;

/** Under `/v1/workspaces/:workspace`. */
export const workspaceRoutes = new Hono<App>();

workspaceRoutes.get("/:workspace/socket", (c) => {
  const workspace = c.req.param("workspace");
  const token = requireTokenOf(c, workspace);
  if (c.req.header("upgrade")?.toLowerCase() !== "websocket") {
    throw new Refusal(
      "invalid_input",
      "This route is a WebSocket. Connect with an Upgrade header.",
    );
  }
  const headers = { upgrade: "websocket", authorization: `Bearer ${token}` };
  return workspaceStub(c.env, workspace).fetch(c.req.url, { headers });
});

workspaceRoutes.get("/:workspace/metrics", async (c) => {
  const token = requireTokenOf(c, c.req.param("workspace"));
  const { text } = await ask(callerOf(c), token, "get_metrics", {});
  return c.body(text, 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
});

workspaceRoutes.post("/:workspace/:operation", async (c) => {
  const { workspace, operation } = c.req.param();
  const token = requireTokenOf(c, workspace);
  const idempotencyKey = c.req.header("idempotency-key");
  if ((idempotencyKey?.length ?? 0) > MAX_KEY_CHARS) {
    throw new Refusal(
      "invalid_input",
      `An Idempotency-Key may have at most ${MAX_KEY_CHARS} characters.`,
    );
  }
  const input = await readText(c.req.raw);
  const reply = await invoke(callerOf(c), { workspace, token, operation, input, idempotencyKey });
  if (!reply.ok) return refusalResponse(reply.error);
  return new Response(reply.json, {
    headers: { "content-type": "application/json", "x-request-id": c.get("requestId") },
  });
});
