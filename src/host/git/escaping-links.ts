import { foldName } from "../../contract/fold-name.ts";
import type { Change } from "./diff.ts";
import type { Mirror } from "./mirror.ts";
import { splitNul } from "./run.ts";

const LINK_MODE = "120000";
/** The system itself gives up on a longer chain. */
const MOST_HOPS = 40;

/** The changed symbolic links that lead out of the repository's files, alone or in a chain. */
export async function findEscapingLinks(mirror: Mirror, sha: string, files: readonly Change[]) {
  const changed = files.filter(({ mode }) => mode === LINK_MODE);
  if (changed.length === 0) return [];

  const blobs = new Map<string, string>();
  for (const entry of splitNul(await mirror.git(["ls-tree", "-r", "-z", sha]))) {
    const [, mode, blob = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (mode === LINK_MODE) blobs.set(path, blob);
  }
  const read = async (blob: string | undefined) =>
    blob && mirror.remember(`link ${blob}`, () => mirror.git(["cat-file", "blob", blob]));
  // The commit may be checked out on either kind of disk, and a chain differs between them.
  const folded = new Map([...blobs].map(([path, blob]) => [foldName(path), blob]));
  const onLinux = (path: string) => read(blobs.get(path));
  const onMacos = (path: string) => read(folded.get(foldName(path)));

  const escaping: string[] = [];
  for (const { path } of changed) {
    if ((await escapes(path, onLinux)) || (await escapes(path, onMacos))) escaping.push(path);
  }
  return escaping;
}

async function escapes(path: string, targetOf: (path: string) => Promise<string | undefined>) {
  const walked: string[] = [];
  const ahead = path.split("/");
  for (let hops = 0; ahead.length > 0 && hops <= MOST_HOPS; ) {
    const name = ahead.shift() || ".";
    if (name === ".") continue;
    if (name === "..") {
      if (walked.pop() === undefined) return true;
      continue;
    }
    const target = await targetOf([...walked, name].join("/"));
    if (foldName(name) === ".git" || target?.startsWith("/")) return true;
    if (target === undefined) walked.push(name);
    else {
      ahead.unshift(...target.split("/"));
      hops += 1;
    }
  }
  return false;
}
