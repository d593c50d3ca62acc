import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { findProgram } from "../../src/host/processes/find-program.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { SLUICE, until } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { createMachine, type Sluice } from "../support/sluice.ts";
import { FAR_OFF, startWithApprovals } from "../support/waiting-tasks.ts";

shareServer();

const refusedFor = (commit: string) => ({
  code: 1,
  stderr: expect.stringMatching(new RegExp(`${commit}[^]*Nothing was approved`)),
});
const printed = (words: string) => ({ code: 0, stdout: expect.stringContaining(words) });

/** The command line of a user whose server's answers are changed on their way. */
async function cliThrough(sluice: Sluice, change: (operation: string, result) => void) {
  const { url, workspace, token } = sluice.credentials;
  const proxy = await serveOnLoopback(async (request, response) => {
    const init = { method: "POST", headers: { authorization: `Bearer ${token}` } };
    const reply = await fetch(url + request.url, { ...init, body: await text(request) });
    const result = await reply.json();
    change(request.url.split("/").at(-1), result);
    response.writeHead(reply.status).end(JSON.stringify(result));
  });
  const env = { SLUICE_URL: proxy.url, SLUICE_WORKSPACE: workspace, SLUICE_TOKEN: token };
  return createMachine(sluice.sandbox, "elsewhere", env).cli;
}

test.for([
  ["asks", "approve coupons"],
  ["status", "approve"],
  ["diff coupons", "sign-off coupons"],
  ["show coupons", "task done coupons"],
  ["watch coupons", "approve coupons"],
])("after `%s`, `%s` is for the commit that was shown", async ([look, approve]) => {
  const { sluice, waiting, resubmit, isStillWaiting } = await startWithApprovals();
  const cli = (line: string) => sluice.cli(line.split(" "));
  const task = await waiting("coupons");
  await cli(look);
  const newer = await resubmit(task);

  expect(await cli(approve)).toMatchObject(refusedFor(newer));
  expect(await isStillWaiting(task)).toBe(true);

  await cli(look);
  expect(await cli(approve)).toMatchObject(printed(`commit ${newer}`));
  await sluice.merged(task);
});

test("--sha wins over what was shown, and an older diff says that it is outdated", async () => {
  const { sluice, waiting, resubmit, isStillWaiting } = await startWithApprovals();
  const task = await waiting("coupons");
  const newer = await resubmit(task);

  expect((await sluice.cli(["approve", task.ask])).stderr).toMatch(/replaced by one about a newer/);
  for (const approve of [["approve"], ["sign-off"], ["task", "done"]]) {
    const result = await sluice.cli([...approve, "coupons", "--sha", task.short]);
    expect(result).toMatchObject(refusedFor(newer));
  }
  const older = await sluice.cli(["diff", "coupons", "--sha", task.short]);
  expect(older.stderr).toContain(`outdated: it shows ${task.short}, and the task is at ${newer}`);
  expect(await sluice.cli(["approve", "coupons"])).toMatchObject(refusedFor(newer));
  expect(await isStillWaiting(task)).toBe(true);

  expect(await sluice.cli(["sign-off", "coupons", "--sha", newer])).toMatchObject(printed(newer));
  await sluice.merged(task);
});

test("a stack lands as it was shown", async () => {
  const { sluice, waitingStack, resubmit, isStillWaiting } = await startWithApprovals();
  const task = await waitingStack();
  await sluice.cli(["stack", "status"]);
  const newer = await resubmit(task);

  expect(await sluice.cli(["stack", "land"])).toMatchObject(refusedFor(newer));
  expect(await isStillWaiting(task)).toBe(true);
  const landed = await sluice.cli(["stack", "land", "--sha", newer]);
  expect(landed).toMatchObject(printed(`Approved ${newer}`));
  await sluice.merged(task);
});

test("a night leaves what already waits, unless it is told to take it", async () => {
  const { sluice, waiting, resubmit, isStillWaiting } = await startWithApprovals();
  const [one, two] = [await waiting("one"), await waiting("two")];
  const night = (...more) => sluice.cli(["night", "--until", FAR_OFF, ...more]);

  const { stdout } = await night();
  await sluice.merged(await sluice.start("agent"));
  expect([await isStillWaiting(one), await isStillWaiting(two)]).toEqual([true, true]);
  expect(stdout).toMatch(/Left waiting[^]*--include-waiting/);
  expect(stdout).toContain(`one  ${one.short}`);

  const newer = await resubmit(two);
  expect(await night("--include-waiting")).toMatchObject(refusedFor(newer));
  await sluice.cli(["asks"]);
  expect(await night("--include-waiting")).toMatchObject(printed(`two  ${newer}`));
  await Promise.all([sluice.merged(one), sluice.merged(two)]);
});

test.skipIf(!findProgram("tmux") && !process.env.CI)(
  "on a terminal, a night lists what waits and asks",
  async () => {
    const { sluice, waiting, isStillWaiting } = await startWithApprovals();
    const task = await waiting("coupons");

    async function answer(word: string) {
      const tmux = (words: string) => sluice.sandbox.sh(`tmux -S ${word}.sock ${words}`);
      const night = `SLUICE_HOME='${sluice.home}' node '${SLUICE}' night --until ${FAR_OFF}`;
      // The pane stays, to be read, until the test's folder is removed.
      tmux(`new -d "${night}; while [ -d '${sluice.home}' ]; do sleep 0.2; done"`);
      await until(() => /\[y\/N\]|Night:/.test(tmux("capture-pane -p")));
      expect(tmux("capture-pane -p")).toMatch(new RegExp(`coupons +${task.short}[^]*y/N`));
      tmux(`send-keys '${word === "yes" ? word : ""}' Enter`);
      await until(() => tmux("capture-pane -p").includes("Night:"));
    }
    await answer("nothing");
    expect(await isStillWaiting(task)).toBe(true);
    await answer("yes");
    await sluice.merged(task);
  },
);

test("approve waits while a host looks at the worktree, and prints the ask that follows", async () => {
  const { sluice, waiting } = await startWithApprovals();
  const task = await waiting("coupons");
  const edits = { ...(await sluice.ask(task)), kind: "edits", title: "The worktree has edits" };
  let looks = 0;
  const cli = await cliThrough(sluice, (operation, result) => {
    if (operation === "get_task" && ++looks < 4)
      result.task.holds = [{ kind: "looking", reason: "A host looks for edits." }];
    if (operation === "list_asks" && looks >= 4) result.asks = [edits];
  });

  expect((await cli(["approve", task.ask])).stdout).toMatch(
    /Approved commit[^]*The worktree has edits[^]*approve \w+ +Add the edits\n.*Merge without them/,
  );
});

test("approve stops waiting for a host that never looks, and says what holds the task", async () => {
  const { sluice, waiting } = await startWithApprovals();
  const task = await waiting("coupons");
  const cli = await cliThrough(sluice, (operation, result) => {
    if (operation === "get_task")
      result.task.holds = [{ kind: "looking", reason: "A host looks for edits." }];
  });
  expect(await cli(["approve", task.ask])).toMatchObject(printed("A host looks for edits."));
});

test("show names work that was set aside, with the command that gets it", async () => {
  const { sluice, waiting } = await startWithApprovals();
  await waiting("coupons");
  const work = { reason: "Edits were left out.", machine: "laptop", at: Date.now() };
  const cli = await cliThrough(sluice, (operation, result) => {
    if (operation === "get_task_details")
      result.kept.push({ ...work, repository: "/my work/shop.git", ref: "refs/sluice/kept/1" });
  });
  expect((await cli(["show", "coupons"])).stdout).toMatch(
    /Edits were left out\..*on laptop:\n +git fetch '\/my work\/shop.git' refs\/sluice\/kept\/1\n/,
  );
});
