// What a run of `install` left, made fit to appear in any checkout.
import {
  chmodSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { isInside, listFolder, realPathOf } from "../disk/files.ts";
import { lookAt } from "../disk/inside.ts";
import { runTool } from "../disk/trees.ts";
import { withFolders } from "../git/overlap.ts";
import { splitNul } from "../git/run.ts";

/** A folder with fewer files is copied about as fast as it is mounted. */
const FEWEST_MOUNTED = 200;

export interface Output {
  readonly path: string;
  readonly isLarge: boolean;
}

/** Takes the inputs out of the folder, and lists what is new: whole folders where they are new. */
export async function separateOutputs(
  folder: string,
  inputs: readonly string[],
): Promise<Output[]> {
  const [given, ways] = [new Set(inputs), new Set(inputs.flatMap(withFolders))];
  const outputs: Output[] = [];
  async function visit(parent: string): Promise<void> {
    for (const name of listFolder(join(folder, parent))) {
      const path = join(parent, name);
      const isFolder = lookAt(join(folder, path))?.isDirectory() === true;
      if (given.has(path) || name === ".git" || (ways.has(path) && !isFolder))
        rmSync(join(folder, path), { recursive: true, force: true });
      else if (ways.has(path)) await visit(path);
      else
        outputs.push({
          path,
          isLarge: isFolder && countEntries(join(folder, path)) >= FEWEST_MOUNTED,
        });
    }
  }
  await visit("");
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
