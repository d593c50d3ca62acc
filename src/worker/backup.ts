import { Hono } from "hono";
import { workspaceStub } from "../../durable-objects/environment.ts";
import { type App, bearerOf, type Call, requireToken } from "./call.ts";

/** Under `/v1/workspaces`. A backup is larger than any operation may be, so it goes in parts. */
export const backupRoutes = new Hono<App>();

function forward(c: Call, workspace: string): Promise<Response> {
  const headers = { authorization: `Bearer ${requireToken(bearerOf(c), workspace)}` };
  return workspaceStub(c.env, workspace).fetch(c.req.url, {
    method: c.req.method,
    headers,
    body: c.req.raw.body,
  });
}

backupRoutes.get("/:workspace/export", (c) => forward(c, c.req.param("workspace")));
backupRoutes.post("/:workspace/import", (c) => forward(c, c.req.param("workspace")));
