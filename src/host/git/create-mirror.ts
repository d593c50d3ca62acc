import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../contract/jobs/index.ts";
import { readText } from "../disk/files.ts";
import { removeFolder } from "../disk/trees.ts";
import type { JobContext } from "../jobs/context.ts";
import { HostError } from "../wording/host-error.ts";
import { unreachable } from "./remote.ts";
import { type Git, trustedGit } from "./run.ts";

const SKELETON = ["HEAD", "config", "objects", "refs"];

/** A power cut tends to leave the small files empty. */
export function isRepository(folder: string): boolean {
  return (
    SKELETON.every((name) => existsSync(join(folder, name))) &&
    readText(join(folder, "HEAD"))?.startsWith("ref: refs/") === true &&
    readText(join(folder, "config"))?.startsWith("[core]") === true
  );
}

/** Makes the mirror, or gives a damaged one its skeleton back and leaves its objects and refs. */
export async function createMirror(
  { context, folder, repository }: { context: JobContext; folder: string; repository: Repository },
  outside: Git,
): Promise<void> {
  // The user's checkout has an `origin` of its own, and git may be running there.
  const listing = await outside.attempt(["ls-remote", "--heads", "--", repository.repo]);
  if (listing.code !== 0) throw unreachable(repository, listing);
  const [anySha = ""] = listing.stdout.split("\t");
  if (anySha === "") {
    throw new HostError(
      `${repository.name} has no commits yet. Make a first commit, and push it if the ` +
        "repository has a remote.",
    );
  }

  const format = `--object-format=${anySha.length === 64 ? "sha256" : "sha1"}`;
  const draft = `${folder}.${randomUUID()}.draft`;
  mkdirSync(context.paths.mirrors, { recursive: true, mode: 0o700 });
  await trustedGit(context)(["init", "--quiet", "--bare", "--template=", format, draft], {
    env: { GIT_DEFAULT_REF_FORMAT: "files" },
  });
  if (!existsSync(folder)) return renameSync(draft, folder);

  for (const name of SKELETON) {
    const isFile = name === "HEAD" || name === "config";
    if (isFile || !existsSync(join(folder, name)))
      renameSync(join(draft, name), join(folder, name));
  }
  await removeFolder(draft);
}
