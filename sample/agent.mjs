// The sample's scripted agent. No model is involved: each task's edits are written out below.
// Everything around it is real: the worktree, the check, the gates and the merge.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";

const say = (text) => console.log(`[scripted] ${text}`);

function testFile(name, file, assertion) {
  return `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "./${file}";

test("${name}", () => {
  ${assertion};
});
`;
}

function formatPrices() {
  writeFileSync(
    "format.js",
    'export function formatPrice(cents) {\n  return "$" + (cents / 100).toFixed(2);\n}\n',
  );
  writeFileSync(
    "format.test.js",
    testFile("formatPrice", "format.js", 'assert.equal(formatPrice(699), "$6.99")'),
  );
  say("Added formatPrice and its test.");
}

function addDiscounts() {
  const isRepair = existsSync("discount.js");
  const price = "(cents * (100 - percent)) / 100";
  writeFileSync(
    "discount.js",
    `export function discount(cents, percent) {\n  return ${isRepair ? `Math.round(${price})` : price};\n}\n`,
  );
  writeFileSync(
    "discount.test.js",
    testFile("discount", "discount.js", "assert.equal(discount(699, 10), 629)"),
  );
  say(
    isRepair ? "The check's log shows 629.1, not 629. Rounded it." : "Added discount and its test.",
  );
}

function addWorkflow() {
  mkdirSync(".github/workflows", { recursive: true });
  writeFileSync(
    ".github/workflows/test.yml",
    `on: [push]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: npm test
`,
  );
  say("Added a workflow that runs the tests.");
}

function review() {
  execFileSync("sluice", ["call", "submit_review", '{"verdict":"pass"}']);
  say("This reviewer passes every change.");
}

const SCRIPTS = {
  "format-prices": formatPrices,
  "add-discounts": addDiscounts,
  "add-workflow": addWorkflow,
};

const script = process.env.SLUICE_ROLE === "reviewer" ? review : SCRIPTS[process.env.SLUICE_TASK];
if (script) script();
else
  say('I know only the sample\'s three tasks. This one needs a real agent: see "sluice doctor".');
