// What a run of `install` left, made fit to appear in any checkout.
import {
  chmodSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { isInside, listFolder, realPathOf } from "../disk/files.ts";
import { lookAt } from "../disk/inside.ts";
import { runTool } from "../disk/trees.ts";
import { withFolders } from "../git/overlap.ts";
import { splitNul } from "../git/run.ts";

/** A folder with fewer files is copied about as fast as it is mounted. */
const FEWEST_MOUNTED = 200;

const PACKAGE_FOLDER = /(^|\/)(node_modules|bower_components|Pods|\.?venv)$/;

/** A file, or a folder of packages. Such a folder is replaced whole, and nothing in it is anyone's work. */
export interface Output {
  readonly path: string;
  readonly isLarge: boolean;
}

export function isPackageFolder(path: string): boolean {
  return PACKAGE_FOLDER.test(path);
}

/** Takes the inputs out of the folder, and lists what is new. */
export async function separateOutputs(
  folder: string,
  inputs: readonly string[],
): Promise<Output[]> {
  // Whatever gets a copy must be able to replace it.
  await runTool("chmod", ["-R", "u+rwX", folder]);
  const [given, ways] = [new Set(inputs), new Set(inputs.flatMap(withFolders))];
  const outputs: Output[] = [];
  function visit(path: string): void {
    const whole = join(folder, path);
    const isFolder = lookAt(whole)?.isDirectory() === true;
    if (given.has(path) || basename(path) === ".git" || (ways.has(path) && !isFolder))
      return rmSync(whole, { recursive: true, force: true });

    const names = isFolder ? listFolder(whole) : [];
    const isLarge = isFolder && countEntries(whole) >= FEWEST_MOUNTED;
    // Only `vendor/bundle` is the install's, and `vendor` may come to hold an agent's files too.
    const isWhole = names.length === 0 || isPackageFolder(path) || (isLarge && names.length > 1);
    if (isWhole && !ways.has(path)) return void outputs.push({ path, isLarge });
    for (const name of names) visit(join(path, name));
    // A folder that an overlay has below it cannot be renamed.
    if (listFolder(whole).length === 0) rmdirSync(whole);
  }
  for (const name of listFolder(folder)) visit(name);
  await makeLinksRelative(folder);
  return outputs;
}

/** It stops counting once there are enough. */
function countEntries(root: string): number {
  const queue = [root];
  for (const path of queue) {
    if (queue.length > FEWEST_MOUNTED) break;
    if (lookAt(path)?.isDirectory())
      queue.push(
        ...listFolder(path)
          .slice(0, FEWEST_MOUNTED)
          .map((name) => join(path, name)),
      );
  }
  return queue.length - 1;
}

async function makeLinksRelative(folder: string): Promise<void> {
  for (const link of splitNul(
    await runTool("find", [folder, "-type", "l", "-lname", "/*", "-print0"]),
  )) {
    const target = readlinkSync(link);
    const root = [folder, realPathOf(folder)].find(
      (each) => isAbsolute(target) && isInside(each, target),
    );
    if (root === undefined) continue;
    rmSync(link);
    symlinkSync(relative(dirname(link), join(folder, relative(root, target))) || ".", link);
  }
}

/** The files that hold any of these texts. They reach `grep` on its stdin, since some are secrets. */
export async function findFilesWith(
  folder: string,
  texts: readonly string[],
  { isTextOnly }: { isTextOnly: boolean },
): Promise<string[]> {
  if (texts.length === 0) return [];
  const args = ["-rlF", "--null", ...(isTextOnly ? ["-I"] : []), "-f", "-", folder];
  const found = await runTool("grep", args, { input: `${texts.join("\n")}\n`, okCodes: [0, 1] });
  return splitNul(found).map((path) => relative(folder, path));
}

/** Writes a file anew with texts replaced, and every other byte as it was. */
export function rewriteFile(
  from: string,
  to: string,
  changes: readonly (readonly [string, string])[],
): void {
  const bytesOf = (text: string) => Buffer.from(text).toString("latin1");
  const { mode } = statSync(from);
  let content = readFileSync(from, "latin1");
  for (const [old, fresh] of changes)
    content = content.replaceAll(bytesOf(old), () => bytesOf(fresh));
  rmSync(to, { force: true });
  writeFileSync(to, content, { encoding: "latin1", flag: "wx" });
  chmodSync(to, mode);
}

/** An install often writes its token to a file, which agents would then get. */
export async function blankSecrets(folder: string, secrets: readonly string[]): Promise<void> {
  const blanks = secrets.map((secret) => [secret, "*".repeat(Buffer.byteLength(secret))] as const);
  for (const path of await findFilesWith(folder, secrets, { isTextOnly: false }))
    rewriteFile(join(folder, path), join(folder, path), blanks);
}
