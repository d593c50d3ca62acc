import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import type { Install } from "../../contract/jobs/index.ts";
import { stampToolchains, toolchainVariables } from "../environment/toolchains.ts";
import { projectVariables } from "../environment/variables.ts";
import { listCopied } from "../git/copied-files.ts";
import { treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { joinNul, splitNul } from "../git/run.ts";
import { digestOf } from "../wording/text.ts";

/** All that one run of `install` sees. */
export interface Inputs {
  /** The same exactly where the result is. */
  readonly key: string;
  /** Lines of `git ls-tree`. */
  readonly entries: readonly string[];
  /** Those of the project's `copy` files that are inputs too. */
  readonly copied: readonly string[];
  /** Entries that only tell git how to write the others. */
  readonly aids: readonly string[];
}

const pathOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1);

export async function readInputs(
  mirror: Mirror,
  { install, copy }: { install: Install; copy: readonly string[] },
  sha: string,
): Promise<Inputs> {
  const { context, repository, user } = mirror;
  const isInput = picomatch(
    // A folder stands for all that is in it.
    install.inputs
      .map((glob) => glob.replace(/^\.?\/|\/$/g, ""))
      .flatMap((glob) => (glob ? [glob, `${glob}/**`] : "**")),
    { dot: true },
  );
  const isAid = (path: string) => /(^|\/)\.gitattributes$/.test(path) && !isInput(path);
  const question = `inputs ${await treeOf(mirror, sha)} ${digestOf(install.inputs)}`;
  const entries = splitNul(
    await mirror.remember(question, async () => {
      const all = splitNul(await mirror.git(["ls-tree", "-r", "-z", sha]));
      return joinNul(all.filter((entry) => isInput(pathOf(entry)) || isAid(pathOf(entry))));
    }),
  );
  const source = (path: string) => join(user.checkout ?? "", path);
  const copied = (await listCopied(mirror, copy)).filter(
    (path) => isInput(path) && statSync(source(path), { throwIfNoEntry: false })?.isFile(),
  );
  const key = digestOf([
    repository.repo,
    install.command,
    repository.install_env,
    entries,
    copied.map((path) => [
      path,
      createHash("sha256")
        .update(readFileSync(source(path)))
        .digest("hex"),
    ]),
    projectVariables(repository),
    [process.platform, process.arch, stampToolchains(), toolchainVariables()],
    // Outside Sluice's sandbox, an install fills the user's own caches.
    [context.sandbox.confiner === undefined, context.sandbox.hasOverlays],
  ]);
  return { key, entries, copied, aids: entries.map(pathOf).filter(isAid) };
}

/** The paths that are there when the command starts. */
export function listInputPaths({ entries, copied, aids }: Inputs): string[] {
  return [...entries.map(pathOf).filter((path) => !aids.includes(path)), ...copied];
}
