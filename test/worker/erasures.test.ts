import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { Workspace } from "../../durable-objects/workspace.ts";
import { openErasures } from "../../durable-objects/erasures.ts";
import { DAY_MS, LIMITS } from "../../src/contract/limits.ts";

const SESSIONS = Array.from({ length: 60 }, (_, index) => `session-${index}`);

/** A deleted workspace whose transcripts wait to be erased. The test rings its alarm. */
function afterDeletion(name: string, story: (deleted) => Promise<void>) {
  // Far enough ahead that no alarm rings by itself.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + DAY_MS });
  onTestFinished(() => void vi.useRealTimers());
  return runInDurableObject(env.WORKSPACES.getByName(name), async (_, state) => {
    const [left, broken] = [new Set(SESSIONS), new Set(["session-0", "session-30"])];
    const erase = vi.fn(async (session: string) => {
      if (broken.has(session)) throw new Error("This object is broken.");
      left.delete(session);
    });
    const getByName = (id: string) => ({ erase: () => erase(id.split("/")[1]) });
    const bindings = { ...env, TRANSCRIPTS: { getByName } };
    openErasures(bindings, state.storage.kv).add(name, SESSIONS);
    const workspace = new Workspace(state, bindings);

    async function ring(times: number) {
      for (let count = 0; count < times; count++) {
        erase.mockClear();
        await workspace.alarm();
        expect(erase.mock.calls.length).toBeLessThanOrEqual(LIMITS.transcripts_per_request);
      }
    }
    await story({ workspace, storage: state.storage, left, broken, ring });
    await state.storage.deleteAlarm();
  });
}

async function transfer(workspace, token: string, file?: string): Promise<string> {
  let answers = "";
  for (let part = 0; part < 20; part++) {
    const response = await workspace.fetch(
      new Request(`https://sluice.test/?transfer=one&part=${part}`, {
        headers: { authorization: `Bearer ${token}` },
        ...(file && { method: "POST", body: part === 0 ? file : "" }),
      }),
    );
    answers += new TextDecoder().decode(await response.arrayBuffer());
    if (response.status === 202) continue;
    expect(response.status, answers).toBe(200);
    return answers;
  }
  throw new Error("The transfer does not end.");
}

test("a transcript that cannot be erased holds up no other, and is tried again later", () =>
  afterDeletion("erasing", async ({ storage, left, broken, ring }) => {
    await ring(3);
    expect(left).toEqual(broken);
    const retryAt = await storage.getAlarm();
    expect(retryAt).toBeGreaterThan(Date.now());

    broken.clear();
    vi.setSystemTime(retryAt);
    await ring(2);
    expect([...left, ...storage.kv.list()]).toEqual([]);
  }));

test("it holds up no restore, and is not erased later if the backup names it", () =>
  afterDeletion("restoring", async ({ workspace, storage, left, broken, ring }) => {
    const token = await workspace.initialize("restoring");
    storage.sql.exec(
      "INSERT INTO events (at, type, actor, session, text) VALUES (?, 'x', 'owner', 'session-0', '')",
      Date.now(),
    );
    await transfer(workspace, token, await transfer(workspace, token));
    expect(left).toEqual(broken);

    broken.clear();
    vi.setSystemTime(Date.now() + DAY_MS);
    await ring(2);
    expect([...left]).toEqual(["session-0"]);
  }));
