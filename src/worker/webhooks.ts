import { Hono } from "hono";
import { workspaceStub } from "../../durable-objects/environment.ts";
import { Slug } from "../contract/ids.ts";
import { Refusal } from "../contract/refusal.ts";
import { type App, readBody } from "./call.ts";

/**
 * Under `/v1/workspaces`. GitHub, Gitea and Forgejo all sign the raw body with HMAC-SHA256.
 * GitLab sends the secret itself.
 */
export const webhookRoutes = new Hono<App>();

webhookRoutes.post("/:workspace/webhooks/:project", async (c) => {
  const { workspace, project } = c.req.param();
  const signature =
    c.req.header("x-hub-signature-256")?.replace(/^sha256=/, "") ??
    c.req.header("x-gitea-signature");
  const body = await readBody(c.req.raw);
  const token = c.req.header("x-gitlab-token");
  const proof = signature ? { body, signature } : token && { token };
  const isPlausible = proof && Slug.safeParse(workspace).success;
  if (isPlausible && (await workspaceStub(c.env, workspace).ringWebhook(project, proof)))
    return c.json({ ok: true });
  throw new Refusal(
    "unauthorized",
    "The signature is wrong. Give the forge the secret from `create_webhook`.",
  );
});
