import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";

const POOL = "node_modules/@cloudflare/vitest-pool-workers/package.json";
const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));
const shipped: string = readJson("package.json").dependencies.workerd;

test("the Workers test pool starts the workerd that users get", () => {
  const miniflare = createRequire(`${process.cwd()}/${POOL}`).resolve("miniflare");
  expect(createRequire(miniflare)("workerd").version).toBe(shipped);
});

test("the lockfile holds no other workerd", () => {
  const { packages } = readJson("package-lock.json");
  const copies = Object.keys(packages).filter((path) => path.endsWith("node_modules/workerd"));
  expect(copies.map((path) => packages[path].version)).toEqual([shipped]);
});
