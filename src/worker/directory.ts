import { Hono } from "hono";
import { directoryStub } from "../../durable-objects/environment.ts";
import { isSameSecret } from "../../durable-objects/ports.ts";
import { databaseDamaged } from "../../durable-objects/storage-failure.ts";
import { DIRECTORY_OPERATIONS } from "../contract/directory.ts";
import { parseInput } from "../contract/parse.ts";
import { Refusal } from "../contract/refusal.ts";
import { type App, bearerOf, readText } from "./call.ts";
import { throttled } from "./throttle.ts";

/** Under `/v1/directory`. */
export const directoryRoutes = new Hono<App>();

directoryRoutes.use(async (c, next) => {
  await throttled(c, async () => {
    if (isSameSecret(bearerOf(c) ?? "", c.env.SLUICE_SECRET ?? "")) return;
    throw new Refusal(
      "unauthorized",
      "This needs the deployment's owner secret as the bearer token.",
    );
  });
  await next();
});

directoryRoutes.post("/create_workspace", async (c) => {
  const { name } = parseInput(
    DIRECTORY_OPERATIONS.create_workspace.input,
    await readText(c.req.raw),
  );
  const workspace = await directoryStub(c.env).create(name);
  if (workspace === undefined) throw databaseDamaged("has lost this workspace's data");
  return c.json(workspace);
});

// For `sluice up` alone, which knows where the files are.
directoryRoutes.post("/check_workspaces", async (c) =>
  c.json({ damaged: await directoryStub(c.env).check() }),
);

directoryRoutes.post("/list_workspaces", async (c) =>
  c.json({ workspaces: await directoryStub(c.env).list() }),
);

directoryRoutes.post("/delete_workspace", async (c) => {
  const { name } = parseInput(
    DIRECTORY_OPERATIONS.delete_workspace.input,
    await readText(c.req.raw),
  );
  if (await directoryStub(c.env).remove(name)) return c.json({ ok: true });
  throw new Refusal("not_found", `There is no workspace ${name}.`);
});
