import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Commit } from "../../contract/jobs/index.ts";
import { formatSettings } from "./config-text.ts";
import type { Mirror } from "./mirror.ts";
import type { Person, Setting } from "./user-git.ts";

/** A repository that holds the base alone, so that `git fetch` works with no way to the remote. */
export const ORIGIN = ".git/origin";

/**
 * Writes what `git clone --shared --no-checkout` would, as gitrepository-layout(5) describes it.
 * That command and the one to set `origin/<base>` took a sixth of the time until an agent ran.
 */
export async function writeEmptyClone(mirror: Mirror, folder: string, base?: Commit) {
  const { committer, forCheckouts, attributes, excludes } = mirror.user;
  const dotGit = join(folder, ".git");
  for (const name of [
    "objects/info",
    "objects/pack",
    "refs/heads",
    "refs/tags",
    "hooks",
    "info",
    "origin/refs",
  ]) {
    mkdirSync(join(dotGit, name), { recursive: true });
  }
  // The mirror's config holds the hash format, and what git found out about this file system.
  const layout = readFileSync(join(mirror.folder, "config"), "utf8").replace(
    /^\s*bare = true\n/m,
    "",
  );
  const config = [
    layout,
    formatSettings([
      ["core.bare", "false"],
      // Below some thousands of files, starting the workers takes as long as they save.
      ["checkout.workers", "0"],
      ["checkout.thresholdForParallelism", "5000"],
      ["remote.origin.url", ORIGIN],
      ["remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"],
      ["remote.origin.pushurl", "only-sluice-pushes"],
      ...settingsOf("user", committer.author),
      ...settingsOf("author", committer.author),
      ...settingsOf("committer", committer),
      ...forCheckouts,
    ]),
  ];
  const alternates = `${join(mirror.folder, "objects")}\n`;
  const tags = await mirror.tags();
  const refs = [base ? `${base.sha} refs/remotes/origin/${base.branch}` : "", tags];
  const files = {
    HEAD: "ref: refs/heads/unborn\n",
    config: config.join(""),
    "info/attributes": attributes,
    // Python writes these wherever it runs, and anew each time.
    "info/exclude": `__pycache__/\n${excludes}\n`,
    "packed-refs": refs.flatMap((lines) => (lines ? `${lines}\n` : [])).join(""),
    "objects/info/alternates": alternates,
    "origin/HEAD": `ref: refs/heads/${base?.branch ?? "unborn"}\n`,
    "origin/config": `${layout}[core]\n\tbare = true\n`,
    "origin/packed-refs": base ? `${base.sha} refs/heads/${base.branch}\n` : "",
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dotGit, name), content);

  symlinkSync("../objects", join(dotGit, "origin", "objects"));

  const shallow = join(mirror.folder, "shallow");
  for (const name of existsSync(shallow) ? ["shallow", "origin/shallow"] : [])
    copyFileSync(shallow, join(dotGit, name));
}

function settingsOf(role: string, { name, email }: Person): Setting[] {
  return [
    [`${role}.name`, name],
    [`${role}.email`, email],
  ];
}
