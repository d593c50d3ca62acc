import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { transcriptStub, workspaceStub } from "../../durable-objects/environment.ts";

/** A real workspace, whose chat has been sent a file. */
async function chatWithFile(name: string) {
  const workspace = workspaceStub(env, name);
  const token = await workspace.initialize(name);
  async function call(operation: string, input: object) {
    const envelope = {
      operation,
      token,
      input: JSON.stringify(input),
      requestId: "test",
      origin: "http://sluice.test",
    };
    const reply = await workspace.call(envelope);
    if (!reply.ok) throw new Error(reply.error.message);
    return JSON.parse(reply.json);
  }
  await call("add_project", { name: "shop", repo: "https://forge.test/shop.git" });
  const session = (await call("start_session", { project: "shop", prompt: "Hello" })).session.id;
  const { id } = (await call("create_attachment", { name: "a.txt", bytes: 3 })).attachment;
  await call("write_attachment", { attachment: id, part: 0, data: btoa("abc") });
  await call("send", { session, message: "Read this", attachments: [id] });
  const stored = async () =>
    (await transcriptStub(env, name, id).read(1, 1)).map(({ text }) => atob(text));
  expect(await stored()).toEqual(["abc"]);
  return { workspace, call, session, stored };
}

test("deleting a chat erases its files", async () => {
  const { workspace, call, session, stored } = await chatWithFile("files-of-chat");
  await call("stop", { session });
  await call("archive", { session });
  await call("delete_session", { session });
  await runDurableObjectAlarm(workspace);
  expect(await stored()).toEqual([]);
});

test("deleting a workspace erases its files", async () => {
  const { workspace, stored } = await chatWithFile("files-of-workspace");
  await workspace.destroy();
  await runDurableObjectAlarm(workspace);
  await expect.poll(stored).toEqual([]);
});
