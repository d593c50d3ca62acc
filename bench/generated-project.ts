import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Workbench } from "./workbench.ts";

const MODULES = 24;
const PACKAGES = 6;
const FILES_EACH = 400;

const sourceOf = (
  index: number,
  revision: number,
) => `const { digest } = require("package-${index % 4}");
exports.revision = ${revision};
exports.rounds = (text, count) => Array.from({ length: count }).reduce((last) => digest(last), text);
`;

const testOf = (index: number, cases: number) => `const assert = require("node:assert");
const test = require("node:test");
const { rounds } = require("../src/module-${index}.js");
${Array.from({ length: cases }, (_, each) => `test("case ${each}", () => assert.equal(rounds("${each}", 4000), rounds(rounds("${each}", 1), 3999)));`).join("\n")}
`;

/**
 * A Node project whose tests keep every core busy, and whose packages npm unpacks from archives. Half
 * of its commits add a test, one in eight adds a package, and every fourth builds on the one before.
 */
export async function writeProject(bench: Workbench, commits: number): Promise<string> {
  const folder = join(bench.root, "generated");
  function write(path: string, text: string): void {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const sh = (script: string) => bench.run("sh", "-ec", `cd generated; ${script}`);
  const addPackage = (index: number) =>
    sh(`npm install --offline --no-audit --package-lock-only ./patches/package-${index}-1.0.0.tgz`);

  for (let index = 0; index < PACKAGES; index++) {
    write(
      `../package-${index}/package.json`,
      JSON.stringify({ name: `package-${index}`, version: "1.0.0" }),
    );
    write(
      `../package-${index}/index.js`,
      'exports.digest = (text) => require("node:crypto").createHash("sha1").update(text).digest("hex");',
    );
    for (let file = 0; file < FILES_EACH; file++)
      write(`../package-${index}/lib/${file}.js`, `exports.a = ${file};`.repeat(200));
  }
  write("package.json", JSON.stringify({ name: "generated", scripts: { test: "node --test" } }));
  write(".gitignore", "node_modules\n");
  // What is in `patches` counts as an input of the install.
  await sh("mkdir patches; cd patches; npm pack --silent ../../package-*");
  for (let index = 0; index < MODULES; index++) {
    write(`src/module-${index}.js`, sourceOf(index, 0));
    write(`test/module-${index}.test.js`, testOf(index, 3));
  }
  for (let index = 0; index < 4; index++) await addPackage(index);
  await sh("git init -qb main; git add -A; git commit -qm Begin");

  for (let commit = 1; commit <= commits; commit++) {
    const index = commit % 4 === 0 ? commit - 1 : commit;
    write(`src/module-${index}.js`, sourceOf(index, commit));
    if (commit % 2 === 0) write(`test/module-${index}.test.js`, testOf(index, 4));
    if (commit % 8 === 5) await addPackage(4 + Math.floor(commit / 8));
    await sh(`git add -A; git commit -qm "Change ${commit}"`);
  }
  return folder;
}
