import { describe, expect, test } from "vitest";
import { inventsNothing, keepsAdditions } from "../src/host/install/lockfile-pins.ts";

type Versions = Record<string, string>;

const each = (write: (name: string, version: string) => string) => (versions: Versions) =>
  Object.entries(versions)
    .map(([name, version]) => write(name, version))
    .join("\n");
const toml = each((name, version) => `[[package]]\nname = "${name}"\nversion = "${version}"\n`);
const yarn = each((name, version) => `"${name}@^1.0.0":\n  version "${version}"\n`);
const go = each((name, version) => `example.com/${name} v${version} h1:sum=`);
function npm(versions: Versions): string {
  const entries = Object.entries(versions).map(([name, version]) => [
    `node_modules/${name}`,
    { version },
  ]);
  return JSON.stringify({ packages: Object.fromEntries(entries) }, null, 2);
}

describe.for(Object.entries({ npm, toml, yarn, go }))("keepsAdditions in %s", ([, write]) => {
  const keeps = (before: Versions, side: Versions, made: Versions) =>
    keepsAdditions(write(before), write(side), write(made));

  test("an added package must be there, at its version", () => {
    expect(keeps({}, { a: "1.0.0" }, { a: "1.0.0", b: "2.0.0" })).toBe(true);
    expect(keeps({}, { a: "1.0.0" }, { b: "2.0.0" })).toBe(false);
    expect(keeps({}, { a: "1.0.0" }, { a: "1.0.1" })).toBe(false);
  });

  test("another package of the same version does not stand in for a pin", () => {
    expect(keeps({ a: "1.0.0" }, { a: "1.1.0" }, { a: "1.0.0", b: "1.1.0" })).toBe(false);
  });

  test("the other side may change what this one left alone", () => {
    expect(keeps({ a: "1.0.0" }, { a: "1.0.0", b: "1.0.0" }, { a: "2.0.0", b: "1.0.0" })).toBe(
      true,
    );
  });
});

test("a pin is kept when its package moves, or answers more ranges", () => {
  const nested = npm({ "b/node_modules/@shop/a": "1.0.0" });
  expect(keepsAdditions("", npm({ "@shop/a": "1.0.0" }), nested)).toBe(true);
  expect(keepsAdditions("", yarn({ a: "1.1.0" }), 'a@^1.0.0, a@^1.1.0:\n  version "1.1.0"')).toBe(
    true,
  );
});

test("the digest of a manifest may be new", () => {
  const [side, made] = ['content-hash = "1a"', 'content-hash = "2b"'];
  expect(keepsAdditions("", side, made)).toBe(true);
  expect(inventsNothing([side], made)).toBe(true);
});

test("no version, address or path may come from the machine", () => {
  const sides = [npm({ a: "1.0.0" }), npm({ b: "2.0.0" })];
  const both = npm({ a: "1.0.0", b: "2.0.0" });
  expect(inventsNothing(sides, both)).toBe(true);
  for (const value of ["2.0.1", "https://mirror.example/a.tgz", "/somewhere/a"])
    expect(inventsNothing(sides, `${both}\n"resolved": "${value}"`)).toBe(false);
});
