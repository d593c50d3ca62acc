import { join } from "node:path";
import { expect, test } from "vitest";
import { until, waitForFile } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { APPROVE, startSluice } from "../support/sluice.ts";

shareServer();

const FINDING = { message: "The total is wrong.", blocking: true, file: "a.txt", line: 1 };
const submit = (review: object) => `sluice call submit_review '${JSON.stringify(review)}'`;
const TESTS = { "cart.test.js": "test('adds', () => {});\ntest('removes', () => {});\n" };

test.for([
  {
    name: "a red check",
    policy: { check: "echo FAIL totals; exit 1" },
    gate: "ci",
    why: /FAIL totals|check/,
  },
  { name: "no check", policy: { check: null }, gate: "ci", why: /no (check|CI)/i },
  {
    name: "a blocking review",
    reviewer: submit({ verdict: "fail", findings: [FINDING] }),
    gate: "review",
    why: /total is wrong/,
  },
  { name: "a silent reviewer", reviewer: "true", gate: "review", why: /verdict/ },
  { name: "a file out of scope", scope: ["docs/**"], gate: "scope", why: /a\.txt/ },
  {
    name: "a protected file",
    work: "mkdir -p .github/workflows; touch .github/workflows/ci.yml",
    gate: "protected",
    why: /ci\.yml/,
  },
  {
    name: "a skipped test",
    work: "perl -0pi -e s/test/test.skip/ cart.test.js",
    gate: "protected",
    why: /cart\.test\.js/,
  },
  { name: "a deleted test", work: "rm cart.test.js", gate: "protected", why: /cart\.test\.js/ },
])(
  "nothing merges on $name, and the task says why",
  async ({ policy, reviewer = APPROVE, work = "echo a > a.txt", scope, gate, why }) => {
    const sluice = await startSluice({ profiles: { work, reviewer } });
    const repo = await sluice.addProject({ review: true, ...policy }, { files: TESTS });
    const task = await sluice.start({ implement: "work", review: "reviewer" }, { scope });

    await sluice.ask(task);
    const { gates, holds } = await sluice.get(task);
    expect(gates.find((one) => one.gate === gate)).toMatchObject({
      verdict: expect.stringMatching(/fail|escalate/),
      reason: expect.stringMatching(why),
    });
    expect(holds).not.toEqual([]);
    expect(repo.commits()).toHaveLength(1);
  },
);

test("minor findings do not block", async () => {
  const reviewer = submit({ verdict: "pass", findings: [{ ...FINDING, blocking: false }] });
  const sluice = await startSluice({ profiles: { work: "touch a", reviewer } });
  await sluice.addProject({ review: true });
  const task = await sluice.merged(await sluice.start({ implement: "work", review: "reviewer" }));
  expect((await sluice.details(task)).receipt.review.findings).toHaveLength(1);
});

test("of two migrations with one number, one lands and the other is repaired on the new base", async () => {
  const check = "! ls *.sql | cut -c1-4 | uniq -d | sed 's/^/FAIL duplicate number /' | grep .";
  // It renumbers only when it is shown the log, and finds the other's file in its worktree.
  const migrate = `if grep -q 'FAIL duplicate number 0224' && [ $(ls 0224_* | wc -l) = 2 ]
    then git mv 0224_$SLUICE_TASK.sql 0225_$SLUICE_TASK.sql; else echo $SLUICE_TASK > 0224_$SLUICE_TASK.sql; fi`;
  const sluice = await startSluice({ profiles: { migrate } });
  const repo = await sluice.addProject(
    { check, merge: "manual" },
    { files: { "0223_first.sql": "" } },
  );
  const tasks = [
    await sluice.start("migrate", { name: "a" }),
    await sluice.start("migrate", { name: "b" }),
  ];
  for (const task of tasks) await sluice.ask(task);

  for (const task of tasks) await sluice.call("arm", { task: task.id });
  for (const task of tasks) await sluice.merged(task);
  expect(repo.commits().map((sha) => repo.files(sha).join(" "))).toEqual([
    "0223_first.sql",
    "0223_first.sql 0224_a.sql",
    "0223_first.sql 0224_a.sql 0225_b.sql",
  ]);
});

test("a conflict goes back to the agent with the markers in its worktree", async () => {
  const edit =
    "if grep -q '<<<<<<<' README.md; then echo both > README.md; else echo mine > README.md; fi";
  const sluice = await startSluice({ profiles: { edit } });
  const repo = await sluice.addProject({ merge: "manual" });
  const task = await sluice.start("edit");
  await sluice.ask(task);
  repo.commit({ "README.md": "theirs\n" });
  await sluice.call("arm", { task: task.id });
  await sluice.merged(task);
  expect(repo.read("README.md")).toBe("both");
});

test("a commit pushed after an approval is not merged on it", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const go = join(sluice.sandbox.root, "go");
  const check = `test ! -e unjudged && { test ! -e theirs || { ${waitForFile(go)}; }; }`;
  const repo = await sluice.addProject({ check, merge: "manual", watch_seconds: 0.2 });
  const task = await sluice.start("work");
  const ask = await sluice.ask(task);
  const base = repo.commit({ theirs: "" });
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  await until(
    async () => (await sluice.call("list_landings", {})).landings[0]?.state === "testing",
  );

  const pushed = repo.commit({ unjudged: "" }, { branch: task.branch });
  sluice.sandbox.write(go, "");
  await sluice.waitFor(task, ({ gates }) =>
    gates.some(({ sha, verdict }) => sha === pushed && verdict === "fail"),
  );
  expect(repo.tip()).toBe(base);
});

test("a red base pauses ten tasks, blames none, and asks for one repair", async () => {
  const sluice = await startSluice({ profiles: { work: "touch $SLUICE_TASK" } });
  const repo = await sluice.addProject({
    check: "test ! -e broken",
    merge: "manual",
    watch_seconds: 0.3,
  });
  const tasks = [];
  for (let index = 0; index < 10; index += 1)
    tasks.push(await sluice.start("work", { name: `t${index}` }));
  for (const task of tasks) await sluice.ask(task);

  repo.commit({ broken: "" });
  for (const task of tasks) await sluice.call("arm", { task: task.id });
  for (const task of tasks) await sluice.held(task, /base_red/);
  expect((await sluice.call("list_asks", {})).asks).toHaveLength(1);

  repo.commit({ broken: null });
  for (const task of tasks) await sluice.merged(task);
  expect((await sluice.call("list_events", { type: "gate_failed" })).events).toEqual([]);
});
