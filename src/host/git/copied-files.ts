import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { decodeText } from "../../client/decode.ts";
import { isInside } from "../files.ts";
import { SECRET_NAME } from "../redact.ts";
import { type Checkout, exclude } from "./checkout.ts";
import type { Mirror } from "./mirror.ts";
import { isCheckout, requireAllowed } from "./remote.ts";
import { splitNul, trustedGit } from "./run.ts";

const LARGEST_READ_BYTES = 100_000;
const MOST_READ_FILES = 200;
const SHORTEST_CHARS = { ofSecretName: 4, ofOther: 8 };

/** `NAME=value`, `name: value` and `"name": "value"`, as env, YAML, TOML, INI and JSON files have them. */
const ASSIGNMENT =
  /([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{["'](?:[^\r\n#]|(?<!\s)#)*))/g;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/;

/** Such as `development`, `3000` or `http://localhost:3000`. Masking these would garble a log. */
const ORDINARY = /^([a-z]+|[\d.]+|\w+:\/\/(localhost|127\.0\.0\.1)(:\d+)?\/?)$/;

async function listCopied(
  { context, repository, user }: Mirror,
  globs: readonly string[],
): Promise<string[]> {
  const source = repository.checkout;
  if (source === undefined || globs.length === 0 || !isCheckout(source)) return [];
  requireAllowed(context, source);
  const args = ["ls-files", "-z", "--others", "--", ...globs.map((glob) => `:(glob)${glob}`)];
  return splitNul(await trustedGit(context, [], {}, user.checkout)(args));
}

/** Copies the project's untracked files, such as `.env`, and keeps them out of every commit. */
export async function copyFiles(
  mirror: Mirror,
  into: Checkout,
  globs: readonly string[],
): Promise<void> {
  const root = realpathSync(into.folder);
  for (const path of await listCopied(mirror, globs)) {
    const target = join(root, path);
    // The commit may hold a link where a folder or the file should be, and it may lead anywhere.
    if (!isInside(root, realpathSync(nearestExisting(dirname(target))))) continue;
    mkdirSync(dirname(target), { recursive: true });
    rmSync(target, { force: true, recursive: true });
    cpSync(join(mirror.user.checkout ?? "", path), target, {
      recursive: true,
      verbatimSymlinks: true,
    });
    exclude(into, [path]);
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

export interface CopiedValues {
  /** Hidden in transcripts and logs, where hiding too much costs little. */
  readonly masked: string[];
  /** Those that are surely secrets. A commit that holds one is not pushed. */
  readonly secret: string[];
}

export async function readCopiedValues(
  mirror: Mirror,
  globs: readonly string[],
): Promise<CopiedValues> {
  const values: CopiedValues = { masked: [], secret: [] };
  for (const path of (await listCopied(mirror, globs)).slice(0, MOST_READ_FILES)) {
    const file = join(mirror.user.checkout ?? "", path);
    const stat = statSync(file, { throwIfNoEntry: false });
    if (!stat?.isFile() || stat.size > LARGEST_READ_BYTES) continue;

    for (const [value, isSecret] of valuesIn(decodeText(readFileSync(file)))) {
      const isTelling = value.length >= SHORTEST_CHARS.ofOther && !ORDINARY.test(value);
      if (isTelling || (isSecret && value.length >= SHORTEST_CHARS.ofSecretName))
        values.masked.push(value);
      if (isTelling && isSecret) values.secret.push(value);
    }
  }
  return values;
}

function valuesIn(text: string): [value: string, isSecret: boolean][] {
  // A file such as `master.key` is one value with no name.
  if (/^[\w+/.-]+=*$/.test(text.trim())) return [[text.trim(), true]];
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    const value = (double ?? single ?? bare ?? "").trim();
    const isSecret = SECRET_NAME.test(name) || /pwd|pass\b|_pass/i.test(name);
    const password = PASSWORD_IN_URL.exec(value)?.[1];
    const lines = value
      .split(/\r?\n/)
      .map((line): [string, boolean] => [line, isSecret && !/^(true|false)$/.test(line)]);
    return password === undefined ? lines : [...lines, [password, true]];
  });
}
