import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

function clientOf({ home }) {
  return createClient(JSON.parse(readFileSync(join(home, "credentials.json"), "utf8")));
}

/** A workspace with a merged task, one that waits for approval, one in mid-turn and one behind that. */
async function busyWorkspace() {
  const sandbox = createSandbox();
  const edit = 'echo "$SLUICE_TASK" > "$SLUICE_TASK.txt"; echo "Wrote the 修复 of $SLUICE_TASK"';
  const profiles = { edit, slow: `echo Begun; ${waitForFile(`${sandbox.root}/go`)}; ${edit}` };
  const sluice = await startSluice({ sandbox, profiles });
  const repository = await sluice.addProject({ merge: "manual" });
  const startArmed = async (model, input) =>
    (await sluice.call("arm", { task: (await sluice.start(model, input)).id })).task;

  await sluice.merged(await startArmed("edit", { name: "merged" }));
  await sluice.ask(await sluice.start("edit", { name: "waiting" }));
  const running = await startArmed("slow", { name: "running" });
  await startArmed("edit", { name: "queued", needs: [running.id] });
  await until(async () => (await sluice.transcript(running)).length > 1);
  await sluice.call("create_bookmark", { session: "merged", item_id: 2, note: "Keep" });
  await sluice.call("save_memory", {
    scope_id: "workspace",
    generation: 0,
    key: "k",
    title: "T",
    body: "Whole cents",
  });

  expect((await sluice.cli(["backup", "all.gz"])).code).toBe(0);
  return { sandbox, sluice, repository, profiles };
}

/** All that a person would look at, less the workspace's own name. */
async function everything({ call }) {
  const ofTask = async (task) => {
    const {
      task: { state, gates, head },
      revisions,
      receipt,
      prompt,
    } = await call("get_task_details", { task });
    return {
      state,
      gates,
      head,
      revisions,
      receipt,
      prompt,
      transcript: (await call("read_transcript", { session: task })).items,
    };
  };
  return {
    tasks: [await ofTask("merged"), await ofTask("waiting"), await ofTask("queued")],
    asks: await call("list_asks", {}),
    hits: await call("search_conversations", { query: "the 修复 of" }),
    bookmarks: (await call("list_bookmarks", {})).bookmarks.map(({ text, note }) => [text, note]),
    memories: await call("list_memories", { scope_id: "workspace" }),
  };
}

test("a backup taken while work runs restores into an empty home, and the open work goes on", async () => {
  const { sandbox, sluice, repository, profiles } = await busyWorkspace();
  const before = await everything(sluice);
  expect(before.hits.hits).toHaveLength(2);
  await sluice.server.kill();

  const fresh = createMachine(sandbox, "fresh");
  fresh.configure({ profiles });
  expect((await fresh.cli(["restore", "all.gz"])).stdout).toContain("Restored 4 tasks");
  const keptPort = () => JSON.parse(sandbox.sh("cat server/address.json", fresh.home)).port;
  expect(keptPort()).toBeUndefined();
  await fresh.serve(["up", "--port", "0"]);
  expect(clientOf(fresh).options.url).toBe(`http://127.0.0.1:${keptPort()}`);
  const restored = clientOf(fresh);
  expect(await everything(restored)).toEqual(before);

  sandbox.write("go", "");
  expect((await fresh.cli(["approve", "waiting"])).code).toBe(0);
  await until(async () => (await restored.call("get_workspace", {})).tasks.merged === 4);
  expect(repository.files()).toEqual([
    "README.md",
    "merged.txt",
    "queued.txt",
    "running.txt",
    "waiting.txt",
  ]);
  expect(repository.commits()).toHaveLength(5);
});

test("a workspace moves whole to another server, and a damaged import changes nothing", async () => {
  const { sandbox, sluice } = await busyWorkspace();
  const other = createMachine(sandbox, "other");
  await other.serve(["up", "--port", "0", "--no-host"]);
  await other.cli(["workspace", "create", "moved"]);
  const moved = clientOf(other);

  const whole = gunzipSync(readFileSync(join(sandbox.root, "all.gz"))).toString();
  const damaged = {
    "cut.gz": readFileSync(join(sandbox.root, "all.gz")).subarray(0, -20),
    "cut.ndjson": whole.slice(0, whole.length / 2),
    "edited.ndjson": whole.replace("Whole cents", "Whole euros"),
    "other.json": '{"hello": "world"}',
    empty: "",
  };
  const eventsBefore = await moved.call("list_events", {});
  for (const [name, content] of Object.entries(damaged)) {
    const result = await other.cli(["workspace", "import", sandbox.write(name, content)]);
    expect(result, name).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Nothing was changed"),
    });
  }
  expect(await moved.call("list_events", {})).toEqual(eventsBefore);
  expect((await moved.call("list_tasks", {})).tasks).toEqual([]);

  expect((await other.cli(["workspace", "import", "all.gz"])).code).toBe(0);
  expect(await everything(moved)).toEqual(await everything(sluice));
  expect((await other.cli(["workspace", "import", "all.gz"])).stderr).toContain("is in use");
  expect((await sluice.cli(["backup", "all.gz"])).stderr).toContain("all.gz exists");
});
