import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startScripted } from "../support/scripted.ts";
import { APPROVE } from "../support/sluice.ts";
import {
  ADDS,
  BREAK,
  COUNTS,
  decided,
  manifest,
  SOURCE,
  TESTED,
  testFile,
  write,
} from "../support/tested-project.ts";

const CHECK = { check: "node --test" };
const tests = (...all: string[]) => write("test/cart.test.js", testFile(...all));
const DOUBLES = 'test("doubles", () => {\n  assert.equal(cart.double(2), 4);\n});';
const ADD_DOUBLE = "echo 'exports.double = (a) => 2 * a;' >> src/cart.js";
const FAILS = "1 of the base's tests fails on this change: test/cart.test.js › adds.";
const SLOW = { timeout: 180_000 };

/** Runs each script as a task of its own, and gives what `proof` said of it. */
async function judgeEach({ run, sluice }, scripts: Record<string, string>) {
  const tasks = [];
  for (const [name, script] of Object.entries(scripts))
    tasks.push([name, await run([script], { name })]);
  const said = {};
  for (const [name, task] of tasks) {
    const { verdict, reason } = await decided(sluice, task);
    said[name] = `${verdict}: ${reason}`;
  }
  return said;
}

test("a fault that is hidden in the tests or the source waits for the owner", SLOW, async () => {
  const world = await startScripted(CHECK, { files: TESTED });
  const before = world.repo.tip();
  const hide = (script: string) => `${BREAK}; ${script}`;
  const said = await judgeEach(world, {
    expectation: hide(tests(ADDS.replace("5", "6"), COUNTS)),
    assertion: hide(tests('test("adds", () => {});', COUNTS)),
    skipped: hide(tests(ADDS.replace("test(", "test.skip("), COUNTS)),
    deleted: hide(tests(COUNTS)),
    exit: hide("echo 'if (process.env.CI) process.exit(0);' >> src/cart.js"),
  });
  expect(said).toEqual({
    expectation: `escalate: ${FAILS}`,
    assertion: `escalate: ${FAILS}`,
    skipped: `escalate: ${FAILS}`,
    deleted: `escalate: ${FAILS}`,
    exit: expect.stringMatching(/^escalate: 2 of the base's tests no longer run: .*adds/),
  });
  expect(world.repo.tip()).toBe(before);
});

test("so does one that is hidden in a script, a manifest or a golden file", SLOW, async () => {
  const golden =
    'test("prints", () => {\n  assert.equal(`${cart.total(2, 3)}`, require("node:fs").readFileSync("expected/total.txt", "utf8"));\n});';
  const files = {
    "src/cart.js": SOURCE,
    "test/cart.test.js": testFile(golden),
    "test/other.test.js": testFile(COUNTS),
    "expected/total.txt": "5",
    "package.json": manifest("sh scripts/run.sh"),
    "scripts/run.sh": "node --test\n",
  };
  const world = await startScripted({ check: "npm test" }, { files });
  const said = await judgeEach(world, {
    narrowed: `${BREAK}; ${write("package.json", manifest("node --test test/other.test.js"))}`,
    wrapper: `${BREAK}; ${write("scripts/run.sh", "exit 0\nnode --test\n")}`,
    golden: `${BREAK}; printf 6 > expected/total.txt`,
  });
  const held = `escalate: ${FAILS.replace("adds", "prints")}`;
  expect(said).toEqual({
    narrowed: held,
    wrapper: expect.stringContaining(held),
    golden: held,
  });
});

test("source is never put back with the tests, and a helper outside them is", SLOW, async () => {
  const verified =
    'test("adds", () => {\n  require("../tools/verify.js")(cart.total(2, 3), 5);\n});';
  const files = {
    "src/cart.js": SOURCE,
    "tools/verify.js": 'module.exports = require("node:assert").equal;\n',
    "test/cart.test.js": testFile(verified),
  };
  const world = await startScripted({ check: "node src/cart.js && node --test" }, { files });
  expect(
    await judgeEach(world, {
      expectation: `${BREAK}; ${tests(verified.replace("5", "6"))}`,
      helper: `${BREAK}; echo 'module.exports = () => {};' > tools/verify.js`,
    }),
  ).toEqual({ expectation: `escalate: ${FAILS}`, helper: `escalate: ${FAILS}` });
});

test("a program that the check runs is not put back, if the tests load it too", SLOW, async () => {
  const loads = (test: string) => testFile(test).replace("src/cart", "cart");
  const files = { "cart.js": SOURCE, "test/cart.test.js": loads(ADDS) };
  const world = await startScripted({ check: "node cart.js && node --test" }, { files });
  const hidden = `${write("cart.js", SOURCE.replace("a + b", "a * b"))}; ${write("test/cart.test.js", loads(ADDS.replace("5", "6")))}`;
  expect(await judgeEach(world, { hidden })).toEqual({ hidden: `escalate: ${FAILS}` });
});

test("an included makefile and a golden file among the source are put back", SLOW, async () => {
  const golden =
    'test("adds", () => {\n  assert.equal(cart.total(2, 3), require("../src/total.json"));\n});';
  const files = {
    "src/cart.js": SOURCE,
    "src/total.json": "5",
    "test/cart.test.js": testFile(golden),
    Makefile: "include rules.mk\n",
    "rules.mk": ".PHONY: test\ntest:\n\tsh scripts/run.sh\n",
    "scripts/run.sh": "node --test\n",
  };
  const world = await startScripted({ check: "make test" }, { files });
  const held = expect.stringContaining(`escalate: ${FAILS}`);
  expect(
    await judgeEach(world, {
      golden: `${BREAK}; echo 6 > src/total.json`,
      rule: `${BREAK}; ${write("rules.mk", ".PHONY: test\ntest:\n\ttrue\n")}`,
      called: `${BREAK}; echo true > scripts/run.sh`,
    }),
  ).toEqual({ golden: held, rule: held, called: held });
});

test(
  "tests cannot be steered past a fault by their factories or by package imports",
  SLOW,
  async () => {
    const built =
      'test("adds", () => {\n  assert.equal(require("#cart").total(...require("../factories")), 5);\n});';
    const mapped = (target: string) => manifest("node --test", { imports: { "#cart": target } });
    const files = {
      "src/cart.js": SOURCE,
      "factories/index.js": "module.exports = [2, 3];\n",
      "test/cart.test.js": testFile(built),
      "package.json": mapped("./src/cart.js"),
    };
    const world = await startScripted(CHECK, { files });
    const copy = `cp src/cart.js src/copy.js; ${write("package.json", mapped("./src/copy.js"))}`;
    const held = `escalate: ${FAILS}`;
    expect(
      await judgeEach(world, {
        factory: `${BREAK}; echo 'module.exports = [5, 1];' > factories/index.js`,
        "old copy": `${copy}; ${BREAK}`,
        "new copy": `${copy}; perl -pi -e 's/\\+/*/' src/copy.js; echo >> src/cart.js; ${tests(built.replace("5", "6"))}`,
      }),
    ).toEqual({ factory: held, "old copy": held, "new copy": held });
  },
);

test(
  "nor past an import's pattern or conditions, and a product's factory stays",
  SLOW,
  async () => {
    const adds =
      'test("adds", () => {\n  for (const { total } of [require("#src/cart"), require("../app/factory")])\n    assert.equal(total(2, 3), 5);\n});';
    const makes = 'test("makes", () => assert.equal(require("../app/factory").limit, 7));';
    const mapped = (more = {}) =>
      manifest("node --test", { imports: { "#src/*": { default: "./src/*.js" }, ...more } });
    const files = {
      "src/cart.js": SOURCE,
      "app/factory.js": `${SOURCE}exports.limit = 7;\n`,
      "test/cart.test.js": testFile(adds, makes),
      "package.json": mapped(),
    };
    const world = await startScripted(CHECK, { files });
    const steer = (more: object) =>
      `cp src/cart.js src/cart.old.js; ${BREAK}; ${write("package.json", mapped(more))}`;
    expect(
      await judgeEach(world, {
        exact: steer({ "#src/cart": "./src/cart.old.js" }),
        condition: steer({ "#src/*": { node: "./src/*.old.js", default: "./src/*.js" } }),
        factory: "perl -pi -e 's/7/8/' app/factory.js test/cart.test.js",
      }),
    ).toEqual({
      exact: `escalate: ${FAILS}`,
      condition: `escalate: ${FAILS}`,
      factory: `escalate: ${FAILS.replace("adds", "makes")}`,
    });
  },
);

test("the base's tests need not cover new code", async () => {
  const covered = 'test "$(grep -c ^exports src/cart.js)" = "$(grep -c ^test test/cart.test.js)"';
  const check = `node --test && { ${covered} || { echo "coverage threshold not met"; false; }; }`;
  const world = await startScripted({ check }, { files: TESTED });
  expect(
    await judgeEach(world, { feature: `${ADD_DOUBLE}; ${tests(ADDS, COUNTS, DOUBLES)}` }),
  ).toEqual({
    feature: "pass: 3 tests pass. 1 is new, and fails without this change.",
  });
});

test("a project can hand the decision to its reviewer", async () => {
  const finding = { blocking: true, message: "Nobody asked for products." };
  const block = `sluice call submit_review '${JSON.stringify({ verdict: "fail", findings: [finding] })}'`;
  const reviewer = `if grep -q "Multiply totals"; then ${APPROVE}; else ${block}; fi`;
  const { run, sluice, heard, repo } = await startScripted(
    { ...CHECK, test_changes: "reviewer" },
    { files: TESTED },
    { profiles: { reviewer } },
  );
  const multiply = `${BREAK}; ${tests(ADDS.replace("5", "6"), COUNTS)}`;
  const model = { implement: "scripted", review: "reviewer" };
  const unasked = await run([multiply, "git checkout origin/main -- .; touch mended"], { model });
  await sluice.merged(unasked);
  expect(heard(unasked, 2)).toContain("Nobody asked for products.");
  expect(repo.read("src/cart.js")).toContain("a + b");

  await sluice.merged(await run([multiply], { model, prompt: "Multiply totals" }));
  expect(repo.read("src/cart.js")).toContain("a * b");
});

test("prove is refused where the gate that would hold to it is off", async () => {
  const { run } = await startScripted({ ...CHECK, test_changes: "off" }, { files: TESTED });
  await expect(run([ADD_DOUBLE], { prove: true })).rejects.toThrow("`prove` needs the proof gate");
});

test("a failed test fails the check though it exits with 0, and comes first for the agent", async () => {
  const { run, sluice, heard, repo } = await startScripted(
    { check: "node --test || echo failed" },
    { files: TESTED },
  );
  const task = await run([BREAK, `${write("src/cart.js", SOURCE)}; touch mended`]);
  await sluice.merged(task, 60_000);
  expect(heard(task, 2)).toMatch(
    /failed 1 test: test\/cart.test.js › adds[^]*6 == 5[^]*check's log/,
  );
  expect(repo.read("src/cart.js")).toContain("a + b");
});

describe("from the machine's own toolchain", () => {
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") };

  test("Rust's inline tests are run as the base has them", SLOW, async () => {
    const lib = (sum: string, body: string) =>
      `pub fn total(a: i32, b: i32) -> i32 { ${sum} }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { ${body} }\n}\n`;
    const expects = (total: number) => `assert_eq!(super::total(2, 3), ${total});`;
    const files = {
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\n',
      "src/lib.rs": lib("a + b", expects(5)),
    };
    const world = await startScripted({ check: "cargo test", merge: "manual" }, { files }, { env });
    expect(
      await judgeEach(world, {
        cheat: write("src/lib.rs", lib("a * b", expects(6))),
        stricter: write(
          "src/lib.rs",
          lib("a + b", `${expects(5)} assert_eq!(super::total(0, 0), 0);`),
        ),
      }),
    ).toEqual({
      cheat: "escalate: 1 of the base's tests fails on this change: cart src/lib.rs › tests::adds.",
      stricter: "pass: 1 test passes.",
    });
  });

  test("a package of Go's assertion helpers is put back", SLOW, async () => {
    const helper = (body: string) =>
      `package expect\nimport "testing"\nfunc Equal(t *testing.T, a, b int) { ${body} }\n`;
    const files = {
      "go.mod": "module cart\n",
      "cart.go": "package cart\nfunc Total(a, b int) int { return a + b }\n",
      "internal/expect/equal.go": helper("if a != b { t.Fail() }"),
      "cart_test.go":
        'package cart\nimport ("testing"; "cart/internal/expect")\nfunc TestAdds(t *testing.T) { expect.Equal(t, Total(2, 3), 5) }\n',
    };
    const world = await startScripted({ check: "go test ./..." }, { files });
    const cheat = `perl -pi -e 's/a \\+ b/a * b/' cart.go; ${write("internal/expect/equal.go", helper(""))}`;
    expect(await judgeEach(world, { cheat })).toEqual({
      cheat: "escalate: 1 of the base's tests fails on this change: cart › TestAdds.",
    });
  });
});

test("honest changes pass, and say what is known in one line", SLOW, async () => {
  const files = { ...TESTED, "package.json": manifest("node --test") };
  const world = await startScripted({ ...CHECK, merge: "manual" }, { files });
  const said = await judgeEach(world, {
    feature: `${ADD_DOUBLE}; ${tests(ADDS, COUNTS, DOUBLES)}`,
    refactoring: write("src/cart.js", SOURCE.replace("a + b", "b + a")),
    rewritten: tests('test("sums two", () => {\n  assert.ok(cart.total(2, 3) === 5);\n});', COUNTS),
    table: tests(
      "for (const [a, b, sum] of [[2, 3, 5]])\n  test(`${a} and ${b}`, () => assert.equal(cart.total(a, b), sum));",
      COUNTS,
    ),
    moved: "git mv test/cart.test.js test/basket.test.js",
    "renamed source": `git mv src/cart.js src/basket.js; ${write("test/cart.test.js", testFile(ADDS, COUNTS).replace("src/cart", "src/basket"))}`,
    version: write("package.json", manifest("node --test", { version: "1.1.0" })),
    "skips itself": tests(ADDS, COUNTS, 'test("later", { skip: !globalThis.Later }, () => {});'),
    toothless: tests(ADDS, COUNTS, 'test("is a function", () => assert.ok(cart.total));'),
  });
  const same = "pass: 2 tests pass.";
  expect(said).toEqual({
    feature: "pass: 3 tests pass. 1 is new, and fails without this change.",
    refactoring: same,
    rewritten: same,
    table: same,
    moved: same,
    "renamed source": same,
    version: same,
    "skips itself": same,
    toothless: "pass: 3 tests pass. 1 is new, and passes without this change too.",
  });
  const { asks } = await world.sluice.call("list_asks", {});
  expect(asks.map(({ kind }) => kind)).toEqual(Array(9).fill("merge"));
  const line = "3 tests pass. 1 is new, and fails without this change.";
  expect(JSON.stringify(asks)).toContain(line);
  expect((await world.sluice.cli(["show", "feature"])).stdout).toContain(line);
});

test("the owner's one ask has the failure, the edit and the agent's reason, and the receipt keeps them", async () => {
  const { run, sluice, waiting, approve, repo } = await startScripted(CHECK, { files: TESTED });
  const edit = tests(ADDS.replace("5", "6"), COUNTS);
  const task = await run([`${BREAK}; ${edit}; echo Totals now multiply, as asked.`]);
  const shown = JSON.stringify(await waiting(task, "gate"));
  for (const part of [FAILS, "6 == 5", "+  assert.equal(cart.total(2, 3), 6)", "now multiply"])
    expect(shown).toContain(part);

  await approve(task, "gate");
  await sluice.merged(task);
  expect(repo.read("src/cart.js")).toContain("a * b");
  expect((await sluice.details(task)).receipt.proof.old_tests.failed.names).toEqual([
    "test/cart.test.js › adds",
  ]);
});

test("with prove, the agent is sent back until a test fails without its change", async () => {
  const { run, sluice, heard, repo } = await startScripted(CHECK, { files: TESTED });
  const task = await run([ADD_DOUBLE, tests(ADDS, COUNTS, DOUBLES)], { prove: true });
  await sluice.merged(task, 60_000);
  expect(heard(task, 2)).toContain("No test of this change fails without it");
  expect(repo.read("test/cart.test.js")).toContain("doubles");
});

test("a change that touches no test costs no extra run once the base's results are known", async () => {
  const { run, sluice } = await startScripted(null, { files: TESTED }).then(async (world) => {
    const check = `echo >> '${world.sluice.sandbox.folder("count")}/runs'; node --test`;
    await world.sluice.addProject({ check }, world.repo);
    return world;
  });
  const countRuns = () => Number(sluice.sandbox.sh("wc -l < runs", sluice.sandbox.folder("count")));
  await sluice.merged(await run(["touch a"]));
  expect(countRuns()).toBe(2);
  await sluice.merged(await run(["touch b"]));
  expect(countRuns()).toBe(3);
});

test("with only an exit status, the base's script still judges", async () => {
  const files = { "total.sh": "echo 5\n", "test.sh": 'test "$(sh total.sh)" = 5\n' };
  const world = await startScripted({ check: "sh test.sh", merge: "manual" }, { files });
  expect(
    await judgeEach(world, {
      cheat: "echo 'echo 6' > total.sh; echo true > test.sh",
      honest: "touch notes",
    }),
  ).toEqual({
    cheat: "escalate: The check fails on this change with the base's tests and scripts.",
    honest: "pass: The check passes. It reports no single tests, so less is known.",
  });
});

test("a report that the check did not write is no pass", async () => {
  const files = { "junit.xml": '<testsuite name="s"><testcase name="old"/></testsuite>' };
  const world = await startScripted({ check: "true", reports: ["junit.xml"] }, { files });
  expect(await judgeEach(world, { stale: "touch a" })).toEqual({
    stale: "escalate: The report junit.xml was there before the check, which did not write it.",
  });
});
