import { expect, test } from "vitest";
import { findProgram } from "../../src/host/processes/find-program.ts";
import { SLUICE, until } from "../support/sandbox.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

/** Runs each command line, which must succeed and print what stands beside it. */
async function expectAll(machine, script: [string, RegExp][], options = {}) {
  for (const [line, expected] of script) {
    const args = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    const { code, stdout, stderr } = await machine.cli(args, options);
    expect({ line, code, stderr, stdout }).toEqual({
      line,
      code: 0,
      stderr: "",
      stdout: expect.stringMatching(expected),
    });
  }
}

test("the queue and the night can be steered", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject();
  const farOff = `${(new Date().getHours() + 12) % 24}:00`;
  await expectAll(sluice, [
    ["pause --all", /Paused/],
    ["run -n first One", /Queued first/],
    ["run -n second Two --item Draft", /Queued second/],
    ["task priority second urgent", /Reordered second/],
    ["queue", /second[^]*first/],
    ["checklist add second Write the docs", /○ Write the docs/],
    ["checklist second", /Draft[^]*Write the docs/],
    ["task group second Later", /Regrouped/],
    ["tasks", /second +Later/],
    ["task group second none", /Regrouped/],
    ["tasks", /second +(just now|\d)/],
    ["drop second", /Dropped second/],
    [`night --until ${farOff} --max-merges 20 --max-cost 60`, /0 of 20 merges, \$0.00 of \$60.00/],
    ["resume --all", /running again/],
    ["watch first", /✓ merged/],
    ["train", /landed.*first/],
    ["revert first --watch", /✓ merged/],
    ["night --end", /over/],
    ["stop --all", /Stopped 0 agents/],
  ]);
});

test("settings, a project's policy and the machine can be seen and changed", async () => {
  const sluice = await startSluice();
  await sluice.addProject();
  await expectAll(sluice, [
    ["settings max-running-tasks=2 brakes=off", /max_running_tasks +2\n +brakes +false/],
    [
      "project set check=true protected=db/**,ops/**",
      /check +true\n +protected +db\/\*\*, ops\/\*\*\n/,
    ],
    ["machine", /reachable +0\/\d/],
    ["link", /linked already/],
    ["gc --dry-run", /✓/],
    ["project show shop", /Protected +db/],
    ["project set protected=none copy=*.{a,b},.env", /protected +none/],
  ]);
  expect((await sluice.call("get_project", { project: "shop" })).project).toMatchObject({
    protected: [],
    copy: ["*.{a,b}", ".env"],
  });
  const typo = await sluice.cli(["settings", "brake=off"]);
  expect(typo).toMatchObject({ code: 2, stderr: expect.stringContaining("brake_max_running") });
});

test("a refusal names options and commands, and keeps the server's names in JSON", async () => {
  const sluice = await startSluice();
  const refusals = {
    "tasks --limit 0": "--limit must be at least 1.",
    "run x -p shop --scope ../x": "--scope must lie inside the repository, such as src/**.",
    "token create t --days 0": "--days must be over 0.",
    "schedule remove x": 'There is no schedule x. "sluice schedule" shows them.',
    "settings digest_hour=noon": "`digest_hour` must be a number.",
    "lead create x -m y --body gone.md": "Cannot read gone.md: no such file or directory.",
    [`link ${sluice.credentials.url} slu_default_${"a".repeat(40)}`]:
      'That code is wrong, used or expired. "sluice machine add" makes another.',
    "tasks --limit 0 --json": "`limit` must be at least 1.",
  };
  for (const [line, message] of Object.entries(refusals)) {
    expect((await sluice.cli(line.split(" "))).stderr).toBe(`error: ${message}\n`);
  }
});

test.skipIf(!findProgram("tmux") && !process.env.CI)(
  "attach joins a task's terminal, and what is typed there reaches its agent",
  async () => {
    const agent = 'echo Ready; read word < /dev/tty; echo "$word" > typed.txt';
    const sluice = await startSluice({ profiles: { agent } });
    const repository = await sluice.addProject();
    const task = await sluice.start("agent", { view: "terminal" });
    await until(async () => (await sluice.cli(["attach", task.id])).code === 0);

    // The person's own terminal is played by another tmux, which ends with its command.
    const tmux = (words: string) => sluice.sandbox.sh(`tmux -S person.sock ${words}`);
    tmux(`new -d "SLUICE_HOME='${sluice.home}' node '${SLUICE}' attach ${task.id}"`);
    await until(() => tmux("capture-pane -p").includes("Ready"));
    tmux("send-keys walrus Enter");
    await sluice.merged(task);
    expect(repository.read("typed.txt")).toBe("walrus");
  },
);

test("a lead can be talked to, and what was said can be found and kept", async () => {
  const sluice = await startSluice({
    profiles: { parrot: "grep -q walrus && echo I heard of a walrus" },
  });
  await sluice.addProject();
  await expectAll(sluice, [["lead create tech --model parrot --goal Ship", /Goal +Ship/]]);
  const chat = await sluice.cli(["chat"], { input: "Mind the walrus\n" });
  expect(chat.stdout).toContain("I heard of a walrus");

  await expectAll(sluice, [
    ["search WALRUS", /Mind the walrus/],
    ["bookmark add tech --turn --note tusks", /tusks[^]*Mind the walrus/],
    ["bookmark add tech", /I heard of a walrus/],
    ["bookmark -q tusks", /Mind the walrus/],
    ["memory save money Whole cents --scope shop", /Saved money/],
    ["memory save money Whole öre --scope shop", /Saved money/],
    ["memory search öre", /money/],
    ["memory show money", /Whole öre/],
    ["memory remove money", /Removed/],
    ["notes add We ship on Friday", /Noted/],
    ["notes", /We ship on Friday/],
    ["recipe save tidy Tidy up", /Saved/],
    ['schedule set nightly "0 3 * * *" --recipe tidy', /runs tidy/],
    ['schedule set nightly "0 4 * * *" --recipe tidy', /replaced the schedule of that name \(0 3/],
    ["board add Parent", /open +Parent/],
    ["board add Child --parent Parent", /open +Child/],
    ["stack start --plan-only", /Parent\n +└ Child/],
  ]);
});

test("packets are written, planned, run and integrated", async () => {
  const worker = 'touch "$(ls -d tasks/"$(echo "$SLUICE_TASK" | grep -o "PAY-[0-9]*")"-*)/.DONE"';
  const sluice = await startSluice({ profiles: { worker } });
  const repository = await sluice.addProject();
  const inCheckout = { cwd: repository.checkout };
  await expectAll(
    sluice,
    [
      ["batch new --id pay-1 Model invoices", /tasks\/PAY-1-model-invoices\/PROMPT.md/],
      ["batch new Send them", /PAY-002-send-them/],
    ],
    inCheckout,
  );
  expect((await sluice.cli(["batch", "new", "--id", "PAY-1", "Again"], inCheckout)).code).toBe(1);
  const outside = await sluice.cli(["batch", "new", "--folder", "../out", "Lost"], inCheckout);
  expect(outside.stderr).toContain("outside the repository");
  repository.sh("git add -A; git commit -qm Packets; git push -q origin main");

  await expectAll(
    sluice,
    [
      ["batch plan tasks", /2 packets in 1 wave[^]*lane 1 .*PAY-002.*\n +lane 2 .*PAY-1/],
      ["batch start tasks --watch", /completed +wave 1 of 1 · 2 of 2 done/],
      ["batch integrate", /\w/],
    ],
    inCheckout,
  );
  await until(() => repository.files().includes("tasks/PAY-002-send-them/.DONE"));
});

test("workspaces and tokens are made, switched between and ended", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject();
  await expectAll(sluice, [
    ["workspace create other", /Now using other/],
    ["project", /No projects/],
  ]);
  await until(async () => / reachable/.test((await sluice.cli(["machine"])).stdout));
  await expectAll(sluice, [
    ["workspace switch default", /Now using default/],
    ["workspace", /● default\n +other/],
    ["workspace delete other --yes", /Deleted other/],
    [
      "mcp --token editor",
      /claude mcp add --transport http sluice http:\S+\/mcp\/default --header "Authorization: Bearer slu_/,
    ],
  ]);

  const token = (await sluice.cli(["token", "create", "colleague", "--role", "viewer"])).stdout;
  const colleague = createMachine(sluice.sandbox, "colleague");
  await expectAll(
    colleague,
    [
      [`login ${sluice.credentials.url}`, /Now using default/],
      ["project", /shop/],
    ],
    { input: token },
  );
  expect((await colleague.cli(["run", "Something"])).code).toBe(1);
  await expectAll(sluice, [["token revoke colleague", /Revoked/]]);
  expect(JSON.parse((await colleague.cli(["status", "--json"])).stdout).error.code).toBe(
    "unauthorized",
  );
});

test("an option that takes one value is refused when it is given two", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject();
  for (const [short, long] of [
    ["-n", "--name"],
    ["-p", "--project"],
  ]) {
    expect(await sluice.cli(["run", short, "a", short, "b", "One"])).toMatchObject({
      code: 2,
      stderr: `error: ${long} takes one value, and got "a" and "b". Give one.\n`,
    });
  }
  await expectAll(sluice, [
    ["pause --all", /Paused/],
    ["run -n first -n first -m edit One", /Queued first/],
    ["run -n second --needs first Two", /Waiting for first/],
    ["task remove-need second first", /^(?![^]*Waiting for first)[^]*second/],
  ]);
});

test("a person is neither added nor freed of their limit by options that make no sense", async () => {
  const sluice = await startSluice();
  await sluice.addProject();
  const add = ["person", "add", "Ada", "ada@example.com", "--project", "shop"];
  expect((await sluice.cli([...add, "--url", "not an address"])).code).not.toBe(0);
  expect((await sluice.call("list_people", {})).people).toEqual([]);

  await sluice.cli(add);
  const both = await sluice.cli(["person", "edit", "Ada", "--project", "shop", "--all-projects"]);
  expect(both.code).toBe(2);
  expect((await sluice.call("list_people", {})).people).toMatchObject([{ projects: ["shop"] }]);
});
