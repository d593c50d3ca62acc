import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../disk/files.ts";
import { type Change, namesOf } from "./diff.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailure, joinNul } from "./run.ts";

/** The rules of a commit's `.gitattributes` files, for a quick look at whether any matters. */
export function attributeRules(mirror: Mirror, sha: string): Promise<string> {
  const search = ["grep", "-h", "^[^#]", sha, "--", ":(glob)**/.gitattributes"];
  return mirror.remember(`attributes ${sha}`, async () => {
    const ran = await mirror.git.attempt(search);
    if (ran.code !== 0 && ran.code !== 1) throw gitFailure(search, ran);
    return ran.stdout;
  });
}

/** Spares that search for a commit whose changes, from one that is known, touch no such file. */
export async function inheritAttributeRules(
  mirror: Mirror,
  { from, to }: { from: string; to: string },
  changes: readonly Change[],
): Promise<void> {
  const rules = mirror.recall(`attributes ${from}`);
  const isTouched = changes.flatMap(namesOf).some((path) => path.includes(".gitattributes"));
  if (rules !== undefined && !isTouched)
    await mirror.remember(`attributes ${to}`, async () => rules);
}

/** An attribute's value for each path that has one, by the commit's rules and the user's own. */
export async function readAttribute(
  mirror: Mirror,
  sha: string,
  attribute: string,
  paths: readonly string[],
): Promise<Map<string, string>> {
  const stem = join(mirror.context.paths.scratch, `attributes-${randomUUID()}`);
  const [index, rules] = [`${stem}.index`, `${stem}.rules`];
  const env = { GIT_INDEX_FILE: index };
  replaceFile(rules, mirror.user.attributes, 0o600);
  try {
    await mirror.git(["read-tree", sha], { env });
    const output = await mirror.git(
      ["-c", `core.attributesFile=${rules}`, "check-attr", "--cached", "-z", "--stdin", attribute],
      { env, input: joinNul(paths) },
    );
    const found = [...output.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)];
    return new Map(
      found.flatMap(([, path = "", value = ""]) =>
        value === "unspecified" ? [] : [[path, value]],
      ),
    );
  } finally {
    for (const file of [index, rules]) rmSync(file, { force: true });
  }
}
