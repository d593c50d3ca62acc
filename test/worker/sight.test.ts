import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import app from "../../src/worker/index.ts";

const ORIGIN = "https://sluice.test";
const WORKSPACE = "sight";

function send(method: string, path: string, token: string, body: unknown = {}, headers = {}) {
  const init = {
    method,
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: method === "POST" ? JSON.stringify(body) : undefined,
  };
  return app.fetch(new Request(ORIGIN + path, init), env);
}

const call = async (token: string, operation: string, input = {}) =>
  (await send("POST", `/v1/workspaces/${WORKSPACE}/${operation}`, token, input)).json();

test("no route, tool or socket shows a limited person another project", async () => {
  const created = await send("POST", "/v1/directory/create_workspace", env.SLUICE_SECRET, {
    name: WORKSPACE,
  });
  const owner = (await created.json()).token;
  const made = {};
  for (const project of ["zebra", "koala"]) {
    await call(owner, "add_project", { name: project, repo: `https://forge.test/${project}.git` });
    const { attachment } = await call(owner, "create_attachment", {
      name: `${project}.txt`,
      bytes: 5,
    });
    await call(owner, "write_attachment", {
      attachment: attachment.id,
      part: 0,
      data: btoa(project),
    });
    const { task } = await call(owner, "start_task", {
      project,
      prompt: project,
      attachments: [attachment.id],
    });
    made[project] = { task, attachment };
  }
  const { token } = await call(owner, "add_person", {
    name: "Ada",
    email: "ada@example.com",
    role: "maintainer",
    projects: ["koala"],
  });
  const { task, attachment } = made.zebra;
  const replies = [];

  for (const { method, path } of app.routes.filter(
    (route) => !route.path.includes(":operation") && !route.path.endsWith("*"),
  )) {
    for (const each of method === "ALL" ? ["GET", "POST"] : [method]) {
      const filled = path
        .replace(":workspace", WORKSPACE)
        .replace(":attachment", attachment.id)
        .replace(/:\w+(\{.*\})?/g, "mcp");
      // That one signs the token out.
      if (each === "DELETE") continue;
      const response = await send(each, filled, token);
      const isStream = response.headers.get("content-type")?.includes("event-stream");
      replies.push(isStream ? await response.body.cancel() : await response.text());
    }
  }
  for (const { name } of OPERATIONS.filter(({ effect }) => effect === "read")) {
    const message = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: {} },
    };
    replies.push(await (await send("POST", `/mcp/${WORKSPACE}`, token, message)).text());
  }
  const own = await send(
    "GET",
    `/v1/workspaces/${WORKSPACE}/attachments/${made.koala.attachment.id}`,
    token,
  );
  expect(await own.text()).toBe("koala");
  expect(replies.join()).toContain(made.koala.task.id);

  const { webSocket } = await send(
    "GET",
    `/v1/workspaces/${WORKSPACE}/socket`,
    token,
    {},
    { upgrade: "websocket" },
  );
  webSocket.accept();
  const hints = [];
  webSocket.addEventListener("message", ({ data }) => hints.push(data));
  for (const project of ["zebra", "koala"])
    await call(owner, "send", { session: made[project].task.id, message: "Hello" });
  await vi.waitFor(() => expect(hints.join()).toContain(made.koala.task.session));
  expect([...replies, ...hints].join("\n")).not.toMatch(
    new RegExp(`zebra|${task.id}|${task.session}`),
  );

  const closed = new Promise((resolve) => webSocket.addEventListener("close", resolve));
  await call(owner, "remove_person", { person: "Ada" });
  expect(await closed).toMatchObject({ code: 1008 });
});
