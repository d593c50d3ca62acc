import {
  Client,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDashboard } from "../dashboard/browser.ts";
import { LACKS_CHROMIUM } from "../dashboard/chromium.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { startSluice } from "../support/sluice.ts";

/** An outside program that knows only the workspace's address, and keeps what it is given in `saved`. */
async function outsideClient(address: string, client_name: string) {
  const callback = await serveOnLoopback((_request, response) =>
    response.end("Back at the client"),
  );
  const redirectUrl = `${callback.url}/callback`;
  const saved = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: {
      client_name,
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
    },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    redirectToAuthorization: (url) => void (saved.consentUrl = url.href),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
  async function connect() {
    const client = new Client({ name: client_name, version: "1" });
    onTestFinished(() => client.close());
    await client.connect(transport());
    return client;
  }
  await expect(connect()).rejects.toThrow(UnauthorizedError);

  const post = async (fields) => {
    const body = new URLSearchParams({ client_id: saved.client.client_id, ...fields });
    return fetch(new URL("/oauth/token", address), { method: "POST", body });
  };
  return {
    saved,
    connect,
    post,
    finish: (url: string) => transport().finishAuth(new URL(url).searchParams),
  };
}

const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

const statusWith = async (address, token) =>
  (
    await fetch(address, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: "{}",
    })
  ).status;

describe.skipIf(LACKS_CHROMIUM)("OAuth", () => {
  test("a client is discovered, registered, allowed, refreshed and revoked", async () => {
    const sluice = await startSluice();
    await sluice.addProject();
    const address = `${sluice.credentials.url}/mcp/default`;
    const outside = await outsideClient(address, "<b>Editor</b>");
    const { page, button, see } = await openDashboard(sluice, { signIn: false });

    await page.goto(outside.saved.consentUrl);
    await see("Sign in to Sluice first");
    await page.goto((await sluice.call("create_sign_in_link", {})).path);
    await see("Needs you");
    await page.goto(outside.saved.consentUrl);
    await see("Connect <b>Editor</b> to default?");
    if (process.env.SLUICE_SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SLUICE_SCREENSHOTS}/consent.png` });
    await button("Allow").click();
    await see("Back at the client");
    await outside.finish(page.url());

    const client = await outside.connect();
    expect(await toolNames(client)).not.toContain("answer_ask");
    const started = await client.callTool({
      name: "start_task",
      arguments: { project: "shop", prompt: "Say hi" },
    });
    expect(started.structuredContent.task.project).toBe("shop");

    const first = outside.saved.tokens;
    expect(await statusWith(address.replace("default", "other"), first.access_token)).toBe(401);
    expect(
      await statusWith(
        `${sluice.credentials.url}/v1/workspaces/default/whoami`,
        first.access_token,
      ),
    ).toBe(401);

    expect((await outside.post({ token: first.access_token })).status).toBe(200);
    expect(await statusWith(address, first.access_token)).toBe(401);
    expect(await toolNames(client)).toContain("start_task");
    const second = outside.saved.tokens;
    expect(second.refresh_token).not.toBe(first.refresh_token);

    await sluice.call("revoke_token", { token: "<b>Editor</b> (OAuth)" });
    expect(await statusWith(address, second.access_token)).toBe(401);
    const refresh = await outside.post({
      grant_type: "refresh_token",
      refresh_token: second.refresh_token,
    });
    expect(await refresh.json()).toMatchObject({ error: "invalid_grant" });
  });

  test("a denial gives nothing, a code needs its verifier, and only the owner's tick gives trust", async () => {
    const sluice = await startSluice();
    const outside = await outsideClient(`${sluice.credentials.url}/mcp/default`, "Editor");
    const { page, button, see } = await openDashboard(sluice);

    await page.goto(outside.saved.consentUrl);
    await button("Deny").click();
    await see("Back at the client");
    expect(new URL(page.url()).searchParams.get("error")).toBe("access_denied");
    expect((await sluice.call("list_tokens", {})).tokens.map(({ role }) => role)).toEqual([
      "owner",
      "owner",
    ]);

    await page.goto(outside.saved.consentUrl.replace("%2Fcallback", "%2Felsewhere"));
    await see("This client cannot be connected");

    await page.goto(outside.saved.consentUrl);
    await page.getByLabel("Also let it answer asks").check();
    await button("Allow").click();
    await see("Back at the client");
    const { origin, pathname, searchParams } = new URL(page.url());
    const guess = {
      grant_type: "authorization_code",
      code: searchParams.get("code"),
      redirect_uri: origin + pathname,
      code_verifier: "x".repeat(43),
    };
    expect(await (await outside.post(guess)).json()).toMatchObject({ error: "invalid_grant" });

    await outside.finish(page.url());
    expect(await toolNames(await outside.connect())).toContain("answer_ask");
  });

  test("a grant that its client replaces or revokes leaves no token in the list", async () => {
    const sluice = await startSluice();
    const outside = await outsideClient(`${sluice.credentials.url}/mcp/default`, "Editor");
    const { page, button, see } = await openDashboard(sluice);
    const listed = async () =>
      (await sluice.call("list_tokens", {})).tokens.filter(({ role }) => role === "client");
    async function allow() {
      await page.goto(outside.saved.consentUrl);
      await button("Allow").click();
      await see("Back at the client");
      await outside.finish(page.url());
      return listed();
    }
    const [first, second] = [await allow(), await allow()];
    expect([first.length, second.length]).toEqual([1, 1]);
    expect(second[0].id).not.toBe(first[0].id);

    await outside.post({ token: outside.saved.tokens.access_token });
    expect(await listed()).toHaveLength(1);
    await outside.post({ token: outside.saved.tokens.refresh_token });
    expect(await listed()).toEqual([]);

    // Several people may use one client, and each has a grant of their own.
    const grants = [];
    for (const name of ["Ada", "Bo"]) {
      const person = { name, email: `${name}@example.com`, role: "member" };
      await page.goto((await sluice.call("add_person", person)).invitation.path);
      await see("Needs you");
      await allow();
      grants.push(outside.saved.tokens);
    }
    expect((await listed()).map(({ person }) => person)).toEqual(["Ada", "Bo"]);
    await sluice.call("remove_person", { person: "Ada" });
    const address = `${sluice.credentials.url}/mcp/default`;
    expect(await statusWith(address, grants[0].access_token)).toBe(401);
    expect(await toolNames(await outside.connect())).toContain("start_task");
    await outside.post({ token: grants[1].refresh_token });
    expect(await listed()).toEqual([]);
  });
});
