import { existsSync } from "node:fs";
import { join } from "node:path";
import { Commit } from "../../contract/jobs/index.ts";
import { SetupError } from "../wording/host-error.ts";

import { findMergeBase } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import { localPathOf } from "./remote.ts";
import { complaintOf, type Git, gitFailure, splitNul, trustedGit } from "./run.ts";

interface Wanted {
  readonly sha: string;
  readonly base?: Commit;
}

/** Fills a new checkout's submodules. Only the addresses that the project's base names get credentials. */
export async function fillSubmodules(
  mirror: Mirror,
  { folder, git }: { folder: string; git: Git },
  wanted: Wanted,
): Promise<void> {
  if (!existsSync(join(folder, ".gitmodules"))) return;
  const update = submoduleUpdate(mirror);
  const strangers = await listStrangers(mirror, wanted);
  const others = strangers.map((path) => `:(exclude,literal)${path}`);
  const ran = await trustedGit(mirror.context, mirror.user.forMirror).attempt([
    "-C",
    folder,
    ...update,
    "--",
    ".",
    ...others,
  ]);
  if (ran.code !== 0 && !/did not contain|not our ref|No url found/.test(ran.stderr))
    throw gitFailure(["submodule"], ran);
  if (ran.code !== 0)
    throw new SetupError(
      `The commit names a submodule, or a commit of one, that cannot be fetched: ${complaintOf(ran)}`,
    );
  if (strangers.length === 0) return;

  const rest = await git.attempt(update);
  if (rest.code === 0) return;
  throw new SetupError(
    `The submodule ${strangers.join(", ")} has an address that the base does not name, so it is fetched in the sandbox, without credentials. If it needs them, a person must add it to the base. Git said: ${complaintOf(rest)}`,
  );
}

/** The paths of the submodules whose address an agent may have chosen. */
async function listStrangers(mirror: Mirror, { sha, base }: Wanted): Promise<string[]> {
  const { trunk } = mirror.repository;
  if (trunk === undefined || mirror.context.config.isolation === "cooperative") return [];
  const tip = base?.branch === trunk ? base.sha : await mirror.requireTip(trunk);
  if (tip === sha) return [];
  const commits = [sha, tip, (await findMergeBase(mirror, tip, sha)) || tip];
  const [own = [], ...ofBase] = await Promise.all(commits.map((each) => readModules(mirror, each)));
  const known = ofBase.flat().flatMap(({ key, value }) => (key === "url" ? value : []));
  const strange = own.filter(({ key, value }) => key === "url" && !known.includes(value));
  return own.flatMap(({ name, key, value }) =>
    key === "path" && strange.some((each) => each.name === name) ? value : [],
  );
}

async function readModules({ git }: Mirror, sha: string) {
  const { stdout } = await git.attempt([
    "config",
    "-z",
    "--no-includes",
    `--blob=${sha}:.gitmodules`,
    "--list",
  ]);
  return splitNul(stdout).map((entry) => {
    const [, name, key, value = ""] = /^submodule\.([^\n]*)\.(\w+)\n(.*)$/s.exec(entry) ?? [];
    return { name, key, value };
  });
}

/** Relative addresses start from the project's own, and only a local project may name local ones. */
export function submoduleUpdate({ repository }: Mirror): string[] {
  const isLocal = localPathOf(repository.repo) !== undefined;
  const address = repository.repo.replace(/^(https?:\/\/)[^/@]*@/, "$1");
  return [
    "-c",
    `remote.origin.url=${address}`,
    ...(isLocal ? ["-c", "protocol.file.allow=always"] : []),
    "submodule",
    "--quiet",
    "update",
    "--init",
    "--recursive",
  ];
}
