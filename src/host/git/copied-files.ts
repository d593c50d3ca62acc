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
import { decodeText } from "../../io/decode.ts";
import { isInside } from "../disk/files.ts";
import { listInstallSecrets } from "../environment/variables.ts";
import { SECRET_NAME } from "../secrets/redact.ts";
import { type Checkout, exclude } from "./checkout.ts";
import type { Screening } from "./flaw.ts";
import type { Mirror } from "./mirror.ts";
import { isCheckout, requireAllowed } from "./remote.ts";
import { splitLines, splitNul, trustedGit } from "./run.ts";

const LARGEST_READ_BYTES = 100_000;
const MOST_READ_FILES = 200;
const SHORTEST_CHARS = { ofSecretName: 4, ofOther: 8, ofWord: 14 };
const ENDS_LIKE_SECRET = /(key|key_base|token|secret|passw(or)?d|pwd|pass|credentials?|dsn)$/i;

/** The start of `NAME=value`, `name: value` or `"name": "value"`, as env, YAML, TOML, INI and JSON have it. */
const NAME = /([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))[ \t]*/g;
const QUOTED = /^(?:"((?:[^"\\]|\\.)*)"|'([^']*)')/;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/;

/** Such as `development`, `3000` or `http://localhost:3000`. Masking these would garble a log. */
const ORDINARY = /^([a-z]+|[\d.]+|\w+:\/\/(localhost|127\.0\.0\.1)(:\d+)?\/?)$/;

export async function listCopied(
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
  copyPaths(mirror, into, await listCopied(mirror, globs));
}

export function copyPaths(mirror: Mirror, into: Checkout, paths: readonly string[]): void {
  const root = realpathSync(into.folder);
  for (const path of paths) {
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

interface Assignment {
  readonly name: string;
  readonly value: string;
}

function readAssignments({ user }: Mirror, paths: readonly string[]): Assignment[] {
  return paths.slice(0, MOST_READ_FILES).flatMap((path) => {
    const file = join(user.checkout ?? "", path);
    const stat = statSync(file, { throwIfNoEntry: false });
    return stat?.isFile() && stat.size <= LARGEST_READ_BYTES
      ? assignmentsIn(decodeText(readFileSync(file)))
      : [];
  });
}

/** To hide in transcripts and logs, where hiding too much costs little. */
export async function listMaskedValues(
  mirror: Mirror,
  globs: readonly string[],
): Promise<string[]> {
  const isMasked = ({ name, value }: Assignment) =>
    SECRET_NAME.test(name) || ENDS_LIKE_SECRET.test(name)
      ? value.length >= SHORTEST_CHARS.ofSecretName && !/^(true|false)$/.test(value)
      : value.length >= SHORTEST_CHARS.ofOther && !ORDINARY.test(value);
  const copied = readAssignments(mirror, await listCopied(mirror, globs)).filter(isMasked);
  return [
    ...copied.flatMap(({ value }) => asPrinted(value)),
    ...listInstallSecrets(mirror.repository),
  ];
}

/** A false alarm stops a push, so only the surest values count, and none that the base shows anyway. */
export async function readScreening(
  mirror: Mirror,
  baseSha: string,
  { copy, cleared }: { copy: readonly string[]; cleared: readonly string[] },
): Promise<Screening> {
  const copied = await listCopied(mirror, copy);
  const isSecret = ({ name, value }: Assignment) =>
    ENDS_LIKE_SECRET.test(name) &&
    value.length >= (/^[a-z]+$/i.test(value) ? SHORTEST_CHARS.ofWord : SHORTEST_CHARS.ofOther);
  const values = readAssignments(mirror, copied)
    .filter(isSecret)
    .map(({ value }) => value);
  if (values.length === 0) return { known: [], copied, cleared };
  const search = ["grep", "--only-matching", "-h", "-I", "--fixed-strings", "-f", "-", baseSha];
  const shown = splitLines((await mirror.git.attempt(search, { input: values.join("\n") })).stdout);
  return { known: values.filter((value) => !shown.includes(value)), copied, cleared };
}

function assignmentsIn(text: string): Assignment[] {
  // A file such as `master.key` is one value with no name.
  if (/^[\w+/.-]+=*$/.test(text.trim())) return [{ name: "key", value: text.trim() }];
  // Each name is read by itself, so a comment or a stray quote before it cannot swallow it.
  return [...text.matchAll(NAME)].flatMap(({ 0: start, 1: name = "", index }) => {
    const rest = text.slice(index + start.length);
    const [, double, single] = QUOTED.exec(rest) ?? [];
    const whole = double ?? single ?? /^["']?(.*?)(?=\s#|$)/m.exec(rest)?.[1] ?? "";
    const lines = whole.split(/\r?\n/).map((line) => ({ name, value: line.trim() }));
    const password = PASSWORD_IN_URL.exec(whole)?.[1];
    return password === undefined ? lines : [...lines, { name: "password", value: password }];
  });
}

/** A file in UTF-16 is printed with NULs, and one in a legacy encoding with its accents garbled. */
function asPrinted(value: string): string[] {
  const pieces = value
    .split(/[^ -~]+/)
    .filter((piece) => piece.length >= SHORTEST_CHARS.ofSecretName);
  return [value, ...pieces].flatMap((each) => [each, each.split("").join("\0")]);
}
