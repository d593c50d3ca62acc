import { env } from "cloudflare:workers";
import { createHmac } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import app from "../../src/worker/index.ts";

const ORIGIN = "https://sluice.test";

function post(path: string, headers: object, body: unknown = {}, bindings = {}) {
  const request = new Request(new URL(path, ORIGIN), {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  return app.fetch(request, { ...env, ...bindings });
}

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

async function signedIn(name: string) {
  const { token } = await (
    await post("/v1/directory/create_workspace", bearer(env.SLUICE_SECRET), { name })
  ).json();
  const { code } = await (
    await post(`/v1/workspaces/${name}/create_sign_in_link`, bearer(token))
  ).json();
  const setCookie = (await post("/v1/session", { origin: ORIGIN }, { code })).headers.get(
    "set-cookie",
  );
  return {
    token,
    setCookie,
    cookie: setCookie.split(";")[0],
    whoami: `/v1/workspaces/${name}/whoami`,
  };
}

test("a browser's cookie is out of scripts' reach, and counts only on the dashboard's own requests", async () => {
  const { setCookie, cookie, whoami } = await signedIn("guard-cookie");
  expect(setCookie).toMatch(/HttpOnly.*Secure.*SameSite=Lax/);
  expect((await post(whoami, { cookie, origin: ORIGIN })).status).toBe(200);
  expect((await post(whoami, { cookie, origin: "https://other.test" })).status).toBe(403);
  expect((await post(whoami, { cookie })).status).toBe(401);
});

test("signing out removes the cookie, even of a token that has ended", async () => {
  const { cookie } = await signedIn("guard-out");
  const init = { method: "DELETE", headers: { cookie, origin: ORIGIN } };
  for (const status of [200, 401]) {
    const response = await app.fetch(new Request(`${ORIGIN}/v1/session/guard-out`, init), env);
    expect(response.status).toBe(status);
    expect(response.headers.get("set-cookie")).toMatch(/^sluice_session.guard-out=; Max-Age=0/);
  }
});

test("a server that knows its names refuses any other", async () => {
  const { token, whoami } = await signedIn("guard-host");
  expect(
    (await post(whoami, bearer(token), {}, { SLUICE_HOSTS: "localhost,sluice.test" })).status,
  ).toBe(200);
  expect((await post(whoami, bearer(token), {}, { SLUICE_HOSTS: "localhost" })).status).toBe(403);
});

test("a deployment with no owner secret lets nobody in", async () => {
  const { token, whoami } = await signedIn("guard-secret");
  const unset = { SLUICE_SECRET: undefined };
  expect((await post(whoami, bearer(token), {}, unset)).status).toBe(503);
  expect((await post("/v1/directory/list_workspaces", {}, {}, unset)).status).toBe(503);
});

test("failed sign-ins are limited for each address", async () => {
  const signIn = async (address: string, secret: string) =>
    (
      await post("/v1/directory/list_workspaces", {
        ...bearer(secret),
        "cf-connecting-ip": address,
      })
    ).status;
  const statuses = [];
  // Twice the limit, so that a new minute beginning halfway cannot hide it.
  for (let tries = 0; tries <= 2 * LIMITS.failed_sign_ins_per_minute; tries++)
    statuses.push(await signIn("192.0.2.1", "wrong"));
  expect(new Set(statuses)).toEqual(new Set([401, 429]));
  expect(await signIn("192.0.2.2", env.SLUICE_SECRET)).toBe(200);
});

test("a webhook needs its project's newest secret, in GitHub's header or Gitea's", async () => {
  const { token } = await signedIn("guard-webhook");
  const call = async (operation, input) =>
    (await post(`/v1/workspaces/guard-webhook/${operation}`, bearer(token), input)).json();
  await call("add_project", {
    name: "shop",
    repo: "https://forge.test/acme/shop.git",
    forge: { kind: "gitea" },
  });
  const old = await call("create_webhook", { project: "shop" });
  const { path, secret } = await call("create_webhook", { project: "shop" });
  const event = { action: "opened" };
  const signed = (key: string) =>
    createHmac("sha256", key).update(JSON.stringify(event)).digest("hex");
  const status = async (headers, body = event) => (await post(path, headers, body)).status;

  expect(await status({ "x-hub-signature-256": `sha256=${signed(secret)}` })).toBe(200);
  expect(await status({ "x-gitea-signature": signed(secret) })).toBe(200);
  expect(await status({ "x-gitea-signature": signed(secret) }, { action: "closed" })).toBe(401);
  expect(await status({ "x-gitea-signature": signed(old.secret) })).toBe(401);
  expect(await status({ "x-gitlab-token": secret })).toBe(200);
  expect(await status({ "x-gitlab-token": old.secret })).toBe(401);
  expect(await status({})).toBe(401);
});

test("a 500 names the line of the log that has its cause, and that line holds no token", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => logged.mockRestore());
  const token = `slu_broken_${"0".repeat(40)}`;
  const call = () => Promise.reject(new Error(`Could not send ${token}`));
  const WORKSPACES = { getByName: () => ({ call }) };
  const response = await post("/v1/workspaces/broken/whoami", bearer(token), {}, { WORKSPACES });

  const line = JSON.parse(logged.mock.lastCall[0]);
  expect(response.status).toBe(500);
  expect((await response.json()).error.message).toContain(line.request_id);
  expect(line.error).toContain("Could not send [redacted]");
  expect(JSON.stringify(line)).not.toContain(token);
});
