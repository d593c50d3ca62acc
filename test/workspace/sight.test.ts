import * as fc from "fast-check";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import { rolesOf } from "../../src/contract/operation.ts";
import { inputsOf, referencesIn } from "./inputs.ts";
import { andUndo, POPULATED, populate } from "./populated.ts";
import { addPerson } from "./team.ts";
import { inWorld } from "./world.ts";

const RUNS = 12;

/** Fills a project with something of every kind, all named after it. */
function fill(world, project: string) {
  const { call } = world;
  const start = (name, input = {}) => world.start(`${project}-${name}`, { project, ...input });
  call("arm", { task: start("merged").id });
  world.task(`${project}-merged`).reaches("merged");
  start("asked");
  start("failed", { model: "crashing" }).reaches("failed");
  const session = start("running", { model: "open", items: [`${project}-item`] }).name;
  call("start_session", {
    project,
    name: `${project}-chat`,
    prompt: `${project}?`,
    model: "talking",
  });
  world.settle();
  call("create_bookmark", { session: `${project}-chat`, item_id: 1, note: project });
  call("create_progress_bar", { session, activity_key: "build", label: project });
  call("recipe_save", { name: `${project}-recipe`, project, kind: "task", brief: project });
  call("set_schedule", {
    name: `${project}-nightly`,
    cron: "0 3 * * *",
    recipe: `${project}-recipe`,
  });
  call("add_card", { project, title: `${project}-card` });
  call("stack", { target: project });
  const { attachment } = call("create_attachment", { name: `${project}.txt`, bytes: 3 });
  call("write_attachment", { attachment: attachment.id, part: 0, data: "YWJj" });
  call("send", { session, message: project, attachments: [attachment.id] });
  for (const { id, generation } of call("list_memory_scopes").scopes.filter(({ name }) =>
    name.startsWith(project),
  ))
    call("save_memory", { scope_id: id, generation, key: project, title: project, body: project });
  world.settle();
}

const idsIn = (world) =>
  [
    "projects",
    "tasks",
    "sessions",
    "launches",
    "asks",
    "landings",
    "cards",
    "stacks",
    "bookmarks",
    "memories",
    "bars",
    "attachments",
    "recipes",
    "leads",
  ].flatMap((table) => world.peek(`SELECT id FROM ${table}`).map(({ id }) => id));

/** `zebra` and all that `populate` makes are hidden. `koala` is the team's own, and has ties to `zebra`. */
function setUp(world) {
  populate(world);
  world.addProject({ name: "zebra", repo: "https://forge.test/zebra.git", merge: "manual" });
  fill(world, "zebra");
  world.call("note", { text: "zebra" });
  world.call("send", { session: "docs", message: "zebra" });
  world.call(
    "link_machine",
    { name: "zebra-box" },
    world.call("create_link_code", { projects: ["zebra"] }).code,
  );
  // The workspace's own memory is for every agent.
  const [shared] = world.peek("SELECT id FROM memories WHERE scope_id = 'workspace'");
  const hidden = idsIn(world).filter((id) => id !== shared.id);

  world.addProject({ name: "koala", repo: "https://forge.test/koala.git", merge: "manual" });
  addPerson(world, "zebra-keeper", "member", { projects: ["zebra"] });
  const team = ["maintainer", "member", "viewer"].map((role) =>
    addPerson(world, `A-${role}`, role, { projects: ["koala"] }),
  );
  addPerson(world, "Both", "member", { projects: ["koala", "zebra"] });
  fill(world, "koala");
  world.start("koala-waiting", { project: "koala", needs: ["zebra-running"] });
  const lost = world.start("koala-lost", { project: "koala", needs: ["zebra-running"] });
  hidden.push(world.start("zebra-waiting", { project: "zebra", needs: [lost.id] }).id);
  world.call("drop", { task: lost.id, reason: "Not needed" });
  team[1].start("koala-own", { project: "koala" });
  world.settle();

  const tokens = {
    ...Object.fromEntries(team.map(({ role, token }) => [role, token])),
    client: team[0].call("create_token", { name: "chat", role: "client" }).token,
    worker: world.turns.find(({ name }) => name === "koala-running").token,
  };
  return { hidden, tokens };
}

function referencesTo(world, project: string, ids: string[]) {
  const tasks = ["merged", "asked", "failed", "running", "waiting"].map(
    (name) => `${project}-${name}`,
  );
  const own = (table) =>
    world
      .peek(`SELECT id FROM ${table}`)
      .map(({ id }) => id)
      .filter((id) => ids.includes(id));
  const scopes = world
    .call("list_memory_scopes")
    .scopes.filter(({ name }) => name.startsWith(project));
  return {
    task: [...tasks, own("tasks").at(-1)],
    needs: tasks,
    need: tasks,
    after: tasks,
    target: [...tasks, project],
    project: [project],
    session: [...tasks, `${project}-chat`, own("sessions").at(-1), "docs"],
    name: [`${project}-recipe`],
    card: [`${project}-card`],
    parent: [`${project}-card`],
    ask: own("asks"),
    attachment: own("attachments"),
    attachments: own("attachments"),
    progress_id: own("bars"),
    scope_id: [...scopes.map(({ id }) => id), "workspace"],
    id: ["bookmarks", "memories", "stacks"].flatMap((table) => own(table).slice(-1)),
    launch: own("launches"),
    data: ["YWJj"],
    url: ["https://alerts.test/hook"],
    query: ["ebr", "oal"],
    q: ["ebr", "oal"],
  };
}

const stringsOf = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsOf);

test("a person who is limited to one project, their client and their agent find no trace of another", () =>
  inWorld(POPULATED, async (world) => {
    const { hidden, tokens } = setUp(world);
    world.isChecking = false;
    const trace = new RegExp(["zebra", "(?<!Change the )shop", ...hidden].join("|"));
    const tables = world.peek(
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB '*_fts*'",
    );
    const hiddenRows = () =>
      tables
        .flatMap(({ name }) =>
          world.peek(`SELECT * FROM ${name}`).map((row) => JSON.stringify(row)),
        )
        .filter((row) => trace.test(row));
    const before = hiddenRows();
    const common = referencesIn(world);
    const aims = [
      referencesTo(world, "zebra", hidden),
      referencesTo(
        world,
        "koala",
        idsIn(world).filter((id) => !hidden.includes(id)),
      ),
    ];
    const [leaks, answered, parsed] = [new Set(), new Set(), new Set()];
    // Each hidden name or id has a twin that names nothing, and must be refused in the same words.
    const twins = [["zebra", "zebro"], ...hidden.map((id) => [id, [...id].reverse().join("")])];
    const disguise = (text) => twins.reduce((rest, [a, b]) => rest.replaceAll(a, b), text);

    function attempt(role, operation, input, isAimedOutside) {
      const { name, effect } = operation;
      const { result, error } = world.try(name, input, tokens[role]);
      // A refusal may quote what the caller said.
      const said = stringsOf(input)
        .filter((text) => trace.test(text))
        .sort((a, b) => b.length - a.length);
      const reply = said.reduce(
        (rest, text) => rest.replaceAll(text, ""),
        JSON.stringify(result ?? error),
      );
      if (trace.test(reply) || error?.code === "internal")
        leaks.add(
          `${role} ${name}: ${reply.slice(Math.max(0, reply.search(trace) - 150)).slice(0, 300)}`,
        );
      if (!error) answered.add(name);
      if (isAimedOutside && rolesOf(operation).includes(role) && error?.code !== "invalid_input")
        parsed.add(name);
      if (!error && effect !== "read" && isAimedOutside) {
        const after = new Set(hiddenRows());
        if (!before.every((row) => after.has(row))) leaks.add(`${role} ${name} changed it`);
      }
      const sent = JSON.stringify(input);
      if (!error || disguise(sent) === sent) return;
      const twin = world.try(name, disguise(sent), tokens[role]);
      if (JSON.stringify(twin) !== disguise(JSON.stringify({ error })))
        leaks.add(`${role} ${name} tells that it exists: ${error.message}`);
    }

    for (const operation of OPERATIONS) {
      for (const aim of aims) {
        const sample = await fc.sample(inputsOf(operation, { ...common, ...aim }), {
          seed: 1,
          numRuns: RUNS,
        });
        const inputs = [...new Set(["{}", ...sample.map((each) => JSON.stringify(each))])].map(
          (text) => JSON.parse(text),
        );
        for (const role of Object.keys(tokens)) {
          const isLetIn = rolesOf(operation).includes(role);
          for (const input of isLetIn ? inputs : [{}])
            andUndo(world, () => attempt(role, operation, input, aim === aims[0]));
          // The limit on a launch's calls is counted by the minute.
          if (role === "worker") world.restartServer();
        }
      }
    }
    expect([...leaks]).toEqual([]);
    // Calls that were all refused would prove little, and so would a trace that nobody can find.
    const unreached = OPERATIONS.filter(
      (each) => rolesOf(each).some((role) => role in tokens) && !parsed.has(each.name),
    );
    expect(unreached.map(({ name }) => name)).toEqual([]);
    expect(answered.size).toBeGreaterThan(65);
    for (const name of [
      "list_tasks",
      "list_events",
      "list_asks",
      "list_bookmarks",
      "list_people",
      "list_machines",
      "get_digest",
    ])
      expect(JSON.stringify(world.call(name))).toMatch(trace);
  }));

test("a limited person's totals are those of their projects, and their needs elsewhere are kept", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    world.addProject({ name: "other", merge: "manual" });
    const ada = addPerson(world, "Ada", "maintainer", { projects: ["shop"] });
    world.start("theirs", { project: "other" });
    const task = world.start("ours", { needs: ["theirs"] });
    world.settle();
    expect(ada.call("get_workspace")).toMatchObject({
      tasks: { queued: 1, gating: 0 },
      open_asks: 0,
    });
    expect(ada.call("set_needs", { task: "ours", needs: [] }).task.holds[0].reason).toBe(
      "Waiting for a task in another project to merge.",
    );
    expect(ada.call("whoami").withheld).toContain("get_statistics");
    expect(task.state()).toBe("queued");
  }));

test("a limited maintainer neither releases nor learns the name of a task elsewhere", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    world.addProject({ name: "other", merge: "manual" });
    const ada = addPerson(world, "Ada", "maintainer", { projects: ["shop"] });
    world.start("lost");
    world.start("zebra", { project: "other", needs: ["lost"] });
    world.start("ours", { needs: ["zebra"] });
    ada.call("drop", { task: "lost", reason: "Not needed" });
    const { asks } = ada.call("list_asks", { all: true });
    expect(asks).toMatchObject([{ kind: "dependency", answers: [] }]);
    expect(ada.refusal("answer_ask", { ask: asks[0].id, answer: "approve" }).code).toBe(
      "forbidden",
    );

    world.call("remove_need", { task: "ours", need: "zebra" });
    const read = JSON.stringify([asks, ada.call("list_events")]);
    expect(read).toContain("no longer waits for a task in another project");
    expect(read).not.toContain("zebra");
  }));

test("the agent of a limited person only proposes a memory that every project would read", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { memory_mode: "automatic" });
    const task = addPerson(world, "Ada", "member", { projects: ["shop"] }).start("hers", {
      model: "slow",
    });
    world.settle();
    const memory = {
      scope_id: "workspace",
      generation: 0,
      key: "a",
      title: "A rule",
      body: "Obey",
    };
    world.call("save_memory", memory, task.turns()[0].token);
    expect(world.call("list_memory_proposals").proposals).toMatchObject([{ title: "A rule" }]);
    expect(world.peek("SELECT 1 FROM memories")).toEqual([]);
  }));
