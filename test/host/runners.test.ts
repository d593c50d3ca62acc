import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../scripts/root.js";
import { startConfined } from "../support/confined.ts";
import { manifest } from "../support/tested-project.ts";

const program = (name: string, folder = "test/agents") =>
  join(ROOT, folder, "node_modules/.bin", name);
const SUITE = `describe("cart", () => {
  it("adds", () => {});
  it("rounds", () => { throw new Error("off by a cent"); });
  it.skip("later", () => {});
});`;
const inNode = (command: string, head = "") => ({
  "package.json": manifest(command),
  "test/cart.test.js": `${head}\n${SUITE}`,
});

async function runCheck(command: string, files, more = {}) {
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") };
  const host = await startConfined({ wrapper: "none", env }, { files });
  return host.check(command, undefined, undefined, more);
}

async function expectEachResult(command: string, files, failed: string) {
  const { passed, tests, log } = await runCheck(`${command} || true`, files);
  expect({ passed, tests }, log).toMatchObject({
    passed: false,
    tests: { is_known: true, passed: 1, skipped: 1, failed: { count: 1, names: [failed] } },
  });
  expect(log.split("The check's log:")[0]).toContain("off by a cent");
  if (files["package.json"]?.includes("node --test"))
    expect(log.split("The check's log:")[0]).not.toContain("node:internal");
}

test.each([
  ["node:test", inNode("node --test", 'const { describe, it } = require("node:test");')],
  ["Vitest", inNode(`${program("vitest", ".")} run --globals`)],
  ["Jest", inNode(program("jest"))],
  ["Mocha", inNode(program("mocha"))],
])("%s reports each test through npm test, with no configuration", (_name, files) =>
  expectEachResult("npm test", files, "test/cart.test.js › cart › rounds"),
);

test("a runner's own report that cannot be read says so", async () => {
  const { tests } = await runCheck('echo "{" > "$SLUICE_TEST_RESULTS/cut.json"', undefined);
  expect(tests).toMatchObject({ is_known: false, problem: expect.stringContaining("damaged") });
});

describe("from the machine's own toolchain", () => {
  test("pytest reports each test", () =>
    expectEachResult(
      "python3 -m pytest",
      {
        "test_cart.py":
          'import pytest\ndef test_adds(): pass\ndef test_rounds(): assert False, "off by a cent"\n@pytest.mark.skip\ndef test_later(): pass\n',
      },
      "test_cart.py › test_cart › test_rounds",
    ));

  test("a pytest that a test starts does not speak for the check", async () => {
    const { passed, tests } = await runCheck("python3 -m pytest test_outer.py", {
      "inner.py": "def test_fails(): assert False\n",
      "test_outer.py":
        'import subprocess, sys\ndef test_runs(): assert subprocess.call([sys.executable, "-m", "pytest", "inner.py"]) == 1\n',
    });
    expect([passed, tests.passed, tests.failed.count]).toEqual([true, 1, 0]);
  });

  test.for(["go test ./...", "go test -json ./..."])("`%s` reports each test", (command) =>
    expectEachResult(
      command,
      {
        "go.mod": "module cart\n",
        "cart_test.go":
          'package cart\nimport "testing"\nfunc TestAdds(t *testing.T) {}\nfunc TestRounds(t *testing.T) { t.Fatal("off by a cent") }\nfunc TestLater(t *testing.T) { t.Skip() }\n',
      },
      "cart › TestRounds",
    ),
  );

  test("Cargo reports each test", () =>
    expectEachResult(
      "cargo test",
      {
        "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\n',
        "src/lib.rs":
          '#[test]\nfn adds() {}\n#[test]\nfn rounds() { panic!("off by a cent") }\n#[test]\n#[ignore]\nfn later() {}\n',
      },
      "cart src/lib.rs › rounds",
    ));
});

describe("the project's own reports", () => {
  const writing = (text: string) =>
    runCheck("cp given out.xml", { given: text }, { reports: ["*.xml"] });

  test("one that a Windows program saved is read, and its names stay on one line", async () => {
    const cases =
      '<testcase classname="Cart" name="a&#10;b &lt;c&gt;"><failure message="no"/></testcase>\r\n<testcase name="fine"/>';
    const { passed, tests } = await writing(
      `\uFEFF<?xml version="1.0"?>\r\n<testsuites><testsuite>${cases}</testsuite></testsuites>\r\n`,
    );
    expect([passed, tests.passed, tests.failed.names]).toEqual([false, 1, ["Cart › a b <c>"]]);
  });

  test.each([
    ["cut short", '<testsuite><testcase name="a"/>', "is not JUnit XML"],
    ["empty", "", "it is empty"],
    ["with entities", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "declares entities"],
    ["without tests", "<testsuite/>", "name no test"],
  ])("one that is %s tells nothing, and says why", async (_name, text, problem) => {
    expect((await writing(text)).tests).toMatchObject({
      is_known: false,
      problem: expect.stringContaining(problem),
    });
  });

  test.each([
    ["missing", "true", "wrote no report"],
    ["huge", "head -c 50000001 /dev/zero > out.xml", "over 50 MB"],
  ])("so does one that is %s", async (_name, command, problem) => {
    const { tests } = await runCheck(command, undefined, { reports: ["*.xml"] });
    expect(tests).toMatchObject({ is_known: false, problem: expect.stringContaining(problem) });
  });

  test("100,000 tests reach the workspace as counts and a few names", async () => {
    const cases = `seq 100000 | sed 's|.*|<testcase name="t&"/>|; /00"/s|/>|><failure/></testcase>|'`;
    const command = `{ echo '<testsuite>'; ${cases}; echo '</testsuite>'; } > out.xml`;
    const result = await runCheck(command, undefined, { reports: ["out.xml"] });
    expect([result.tests.passed, result.tests.failed.count]).toEqual([99_000, 1_000]);
    expect(JSON.stringify(result).length).toBeLessThan(5_000);
  });
});

test("a candidate tries the tests that failed first, and a second asking confirms the failure", async () => {
  const suite = (name: string, body: string) =>
    `require("node:test")("${name}", () => { ${body} });`;
  const files = {
    "test/a.test.js": suite("fails", "throw new Error()"),
    "test/b.test.js": suite("passes", ""),
  };
  const host = await startConfined({ wrapper: "none" }, { files });
  const first = [{ file: "test/a.test.js", name: "fails" }];
  const ask = (more) => host.check("node --test", undefined, undefined, { flaky: [], ...more });
  expect(await ask({ is_hasty: true, first, first_ms: 60_000 })).toMatchObject({
    is_doubted: true,
    rerunnable: first,
    tests: { passed: 0, failed: { count: 1 } },
  });
  expect(await ask({})).toMatchObject({ passed: false, is_doubted: false });
});
