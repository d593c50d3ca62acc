import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeAll, expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import { CLIENT_ROLES, PERSON_ROLES, Role } from "../../src/contract/roles.ts";
import app from "../../src/worker/index.ts";
import { startLaunches } from "./launches.ts";

const ORIGIN = "https://sluice.test";
const [OURS, THEIRS] = ["isolation-ours", "isolation-theirs"];

function send(method: string, path: string, headers = {}, body: unknown = {}) {
  const init = { method, headers, body: method === "POST" ? JSON.stringify(body) : undefined };
  return app.fetch(new Request(ORIGIN + path, init), env);
}

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const cookie = (token: string) => ({
  cookie: `sluice_session.${OURS}=${token}; sluice_session.${THEIRS}=${token}`,
  origin: ORIGIN,
});

async function call(workspace: string, token: string, operation: string, input = {}) {
  return (
    await send("POST", `/v1/workspaces/${workspace}/${operation}`, bearer(token), input)
  ).json();
}

async function createWorkspace(name: string): Promise<string> {
  return (
    await (
      await send("POST", "/v1/directory/create_workspace", bearer(env.SLUICE_SECRET), { name })
    ).json()
  ).token;
}

/** Every route that names a workspace, read from the router, with every operation filled in. */
function requestsTo(workspace: string) {
  const routes = app.routes.filter(
    ({ path }) => path.includes(":workspace") && !path.startsWith("/.well-known"),
  );
  const requests = routes.flatMap(({ method, path }) => {
    const filled = path.replace(":workspace", workspace);
    const paths = path.includes(":operation")
      ? OPERATIONS.map(({ name }) => filled.replace(":operation", name))
      : [filled.replace(/:\w+/g, "something")];
    return (method === "ALL" ? ["GET", "POST"] : [method]).flatMap((each) =>
      paths.map((one) => `${each} ${one}`),
    );
  });
  return [...new Set(requests)];
}

async function answerTo(request: string, credentials: object) {
  const [method, path] = request.split(" ");
  const upgrade = path.endsWith("/socket") && { upgrade: "websocket" };
  const response = await send(method, path, { ...credentials, ...upgrade });
  return `${response.status} ${await response.text()}`;
}

let ours: Record<string, string>;
let theirOwner: string;

beforeAll(async () => {
  const owner = await createWorkspace(OURS);
  const made = (operation, input) => call(OURS, owner, operation, input);
  const { code } = await made("create_link_code");
  ours = {
    link: (await made("create_link_code")).code,
    sign_in: (await made("create_sign_in_link")).code,
    machine: (await call(OURS, code, "link_machine", { name: "laptop" })).token,
  };
  for (const role of [...PERSON_ROLES, ...CLIENT_ROLES])
    ours[role] = (await made("create_token", { name: role, role })).token;
  Object.assign(ours, await startLaunches(OURS, (...args) => call(OURS, ...args), ours));
  theirOwner = await createWorkspace(THEIRS);
});

test("no token of one workspace gets past any route, operation or socket of another", async () => {
  const requests = requestsTo(THEIRS);
  expect(requests).toEqual(
    expect.arrayContaining([
      `GET /v1/workspaces/${THEIRS}/socket`,
      `GET /v1/workspaces/${THEIRS}/export`,
      `POST /v1/workspaces/${THEIRS}/import`,
      `POST /v1/workspaces/${THEIRS}/webhooks/something`,
      `POST /mcp/${THEIRS}`,
      `GET /sse/${THEIRS}`,
      `POST /v1/workspaces/${THEIRS}/stop_all`,
    ]),
  );
  const eventsBefore = await call(THEIRS, theirOwner, "list_events");

  const letIn = [];
  expect(Object.keys(ours).sort()).toEqual([...Role.options].sort());
  for (const [role, token] of Object.entries(ours)) {
    expect((await call(OURS, token, "whoami")).role).toBe(role);
    // A token that is relabelled passes the Worker's routing, so only the workspace can refuse it.
    const relabelled =
      role === "owner" || role === "worker"
        ? [bearer(token.replace(OURS, THEIRS)), cookie(token.replace(OURS, THEIRS))]
        : [];
    for (const credentials of [bearer(token), cookie(token), ...relabelled]) {
      for (const request of requests) {
        const answer = await answerTo(request, credentials);
        if (!answer.startsWith("401 ")) letIn.push(`${role}: ${request}: ${answer}`);
      }
    }
  }
  expect(letIn).toEqual([]);
  expect(await call(THEIRS, theirOwner, "list_events")).toEqual(eventsBefore);
});

test("no workspace's token opens the directory, or another workspace's tasks by their ids", async () => {
  for (const { method, path } of app.routes.filter((route) =>
    /^\/v1\/directory\/\w+$/.test(route.path),
  )) {
    expect((await send(method, path, bearer(ours.owner), { name: THEIRS })).status).toBe(401);
  }
  await call(THEIRS, theirOwner, "add_project", {
    name: "shop",
    repo: "https://forge.test/shop.git",
  });
  const { task } = await call(THEIRS, theirOwner, "start_task", {
    project: "shop",
    prompt: "A private walrus",
  });
  expect((await call(OURS, ours.owner, "get_task", { task: task.id })).error.code).toBe(
    "task_not_found",
  );
  expect(
    (await call(OURS, ours.owner, "read_transcript", { session: task.session })).error.code,
  ).toBe("session_not_found");
  for (const token of [ours.owner, ours.tech_lead, ours.worker]) {
    expect(await call(OURS, token, "search_conversations", { query: "walrus" })).toEqual({
      hits: [],
      next_cursor: null,
    });
  }
});

test("an unknown workspace answers as a wrong token does, and stores nothing", async () => {
  const wrongToken = (workspace) => bearer(`slu_${workspace}_${"0".repeat(40)}`);
  const [known, unknown] = [requestsTo(THEIRS), requestsTo("isolation-nobody")];
  for (const [index, request] of unknown.entries()) {
    expect(await answerTo(request, wrongToken("isolation-nobody")), request).toBe(
      await answerTo(known[index], wrongToken(THEIRS)),
    );
  }
  const tables = await runInDurableObject(
    env.WORKSPACES.getByName("isolation-nobody"),
    (_, { storage }) => storage.sql.exec("SELECT name FROM sqlite_master").toArray(),
  );
  expect(tables).toEqual([]);
});

test("a revoked token's socket closes at once", async () => {
  const { token } = await call(OURS, ours.owner, "create_token", {
    name: "watcher",
    role: "viewer",
  });
  const { webSocket } = await send("GET", `/v1/workspaces/${OURS}/socket`, {
    ...bearer(token),
    upgrade: "websocket",
  });
  webSocket.accept();
  const closed = new Promise((resolve) => webSocket.addEventListener("close", resolve));
  await call(OURS, ours.owner, "revoke_token", { token: "watcher" });
  expect(await closed).toMatchObject({ code: 1008 });
});
