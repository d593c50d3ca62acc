import { Hono } from "hono";
import { version } from "../../package.json";
import { describeError, log } from "../../durable-objects/ports.ts";
import { objectRefusal } from "../../durable-objects/storage-failure.ts";
import { Refusal } from "../contract/refusal.ts";
import { attachmentRoutes } from "./attachments.ts";
import { backupRoutes } from "./backup.ts";
import { type App, refusalResponse } from "./call.ts";
import { directoryRoutes } from "./directory.ts";
import { guard } from "./guard.ts";
import { workspaceRoutes } from "./http.ts";
import { mcpRoutes } from "./mcp.ts";
import { warmUpMcp } from "./mcp-warm-up.ts";
import { oauthRoutes } from "./oauth/routes.ts";
import { servePage } from "./pages.ts";
import { OPENAPI_JSON } from "./precomputed.ts";
import { sessionRoutes } from "./session.ts";
import { sseRoutes } from "./sse.ts";
import { webhookRoutes } from "./webhooks.ts";

export { Directory } from "../../durable-objects/directory.ts";
export { McpStream } from "../../durable-objects/mcp-stream.ts";
export { OauthStore } from "../../durable-objects/oauth-store.ts";
export { Transcript } from "../../durable-objects/transcript.ts";
export { Workspace } from "../../durable-objects/workspace.ts";

const API = /^\/(?:v1|mcp|sse|oauth|\.well-known)(?:\/|$)/;

const app = new Hono<App>();

app.use(guard);
app.get("/healthz", (c) => c.json({ ok: true, version }));
app.get("/v1/openapi.json", (c) =>
  c.body(OPENAPI_JSON, 200, { "content-type": "application/json" }),
);
app.route("/v1/workspaces", attachmentRoutes);
app.route("/v1/workspaces", backupRoutes);
app.route("/v1/workspaces", webhookRoutes);
app.route("/v1/workspaces", workspaceRoutes);
app.route("/v1/directory", directoryRoutes);
app.route("/v1/session", sessionRoutes);
app.route("/mcp", mcpRoutes);
app.route("/sse", sseRoutes);
app.route("/", oauthRoutes);

app.notFound((c) => {
  if (c.req.method === "GET" && !API.test(c.req.path)) return servePage(c);
  const message =
    "There is no such route. Operations are at POST /v1/workspaces/{workspace}/{operation}.";
  return refusalResponse({ code: "not_found", message });
});

app.onError((error, c) => {
  if (error instanceof Refusal) return refusalResponse(error.toJSON());
  const request_id = c.get("requestId");
  log("error", { request_id, error: describeError(error) });
  const ofStorage = objectRefusal(error, c.env);
  if (ofStorage) return refusalResponse(ofStorage.toJSON());
  const message = `Sluice failed on this call. The server's log has the cause under the request id ${request_id}.`;
  return refusalResponse({ code: "internal", message });
});

await warmUpMcp();

export default app;
