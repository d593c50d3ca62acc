import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type Install, Repository } from "../../contract/jobs/index.ts";
import { redact } from "../../contract/redact.ts";
import { readRecord, writeRecord } from "../disk/files.ts";
import { isPlainPath } from "../disk/inside.ts";
import { copyTree, removeFolder } from "../disk/trees.ts";
import { openEnvironment } from "../environment/environment.ts";
import { privateFiles, saveProvisions } from "../environment/provisions.ts";
import { listInstallSecrets, namedVariables, portVariables } from "../environment/variables.ts";
import { createCheckout } from "../git/checkout.ts";
import { copyPaths, listMaskedValues } from "../git/copied-files.ts";
import { commitEntries } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import type { HostPaths } from "../home/paths.ts";
import { type JobContext, jobMark } from "../jobs/context.ts";
import { runStep, type StepResult } from "../jobs/prepare.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { draftEntry, publishEntry, readStored, type Stored } from "../store/entries.ts";
import { digestOf } from "../wording/text.ts";
import { type Inputs, listInputPaths } from "./inputs.ts";
import { blankSecrets, findFilesWith, type Output, separateOutputs } from "./outputs.ts";

/** An entry of the store. Its `files` are what the command added, and its `cache` what it downloaded. */
export interface Installed extends Stored {
  readonly outputs: readonly Output[];
  /** Where the command ran. */
  readonly folder: string;
  /** The text files that name that place, as the scripts of a Python environment do. */
  readonly relocated: readonly string[];
}

export interface InstallTerms {
  readonly install: Install;
  readonly copy: readonly string[];
  readonly timeout_ms: number;
}

function seedFile(paths: HostPaths, repo: string): string {
  return join(paths.notes, `${digestOf(repo)}.seed.json`);
}

/** The next install begins with this one's downloads. Only the base's own inputs are trusted so. */
export function trustDownloads({ context, repository }: Mirror, name: string): void {
  const file = seedFile(context.paths, repository.repo);
  if (readRecord(file) !== name) writeRecord(file, name);
}

/** Runs `install` among its inputs alone, and stores the result if it passes. */
export async function runInstall(
  context: JobContext,
  repository: Repository,
  terms: InstallTerms,
  { inputs, name }: { inputs: Inputs; name: string },
): Promise<StepResult> {
  const { paths, ports, key } = context;
  const mirror = await openMirror(context, repository);
  const folder = join(paths.scratch, key);
  const environment = openEnvironment(context, {
    folder,
    user: mirror.user,
    repository: mirror.repository,
  });
  const { cache } = privateFiles(paths, key);
  const leaders: ProcessIdentity[] = [];
  const endProcesses = () => endTree({ marks: [jobMark(paths, key)], leaders, folders: [folder] });
  try {
    const checkout = await createCheckout(mirror, {
      folder,
      sha: await commitEntries(mirror, inputs.entries),
    });
    copyPaths(mirror, checkout, inputs.copied);
    for (const aid of inputs.aids.filter((path) => isPlainPath(folder, path)))
      rmSync(join(folder, aid), { force: true });
    await removeFolder(join(folder, ".git"));
    await seedCache(mirror, key);

    const given = namedVariables(mirror.repository.install_env ?? []);
    const result = await runStep(context, environment, {
      command: terms.install.command,
      timeoutMs: terms.timeout_ms,
      env: { CI: "true", ...portVariables(ports.reserve(key)), ...given },
      masked: [
        ...(await listMaskedValues(mirror, terms.copy)),
        ...Object.values(given).filter((value) => value.length >= 4),
      ],
      onStart: (leader) => leaders.push(leader),
    });
    await endProcesses();
    if (!result.passed) return result;

    const outputs = await separateOutputs(folder, listInputPaths(inputs));
    const draft = draftEntry(paths);
    renameSync(folder, join(draft, "files"));
    if (existsSync(cache)) renameSync(cache, join(draft, "cache"));
    await blankSecrets(draft, listInstallSecrets(mirror.repository));
    const relocated = await findFilesWith(join(draft, "files"), [basename(folder)], {
      isTextOnly: true,
    });
    const what = `Installed packages of ${redact(mirror.repository.repo)}`;
    await publishEntry<Installed>(paths, draft, name, { what, outputs, folder, relocated });
    return result;
  } finally {
    await endProcesses();
    ports.release(key);
    await environment.dispose();
  }
}

async function seedCache({ context, repository }: Mirror, name: string): Promise<void> {
  const { paths } = context;
  const seed = readRecord<string>(seedFile(paths, repository.repo));
  if (seed === undefined || !context.sandbox.confiner || !readStored(paths, seed)) return;
  const [from, to] = [join(paths.store, seed, "cache"), privateFiles(paths, name).cache];
  saveProvisions(paths, name, { uses: [seed] });
  mkdirSync(to, { recursive: true });
  if (existsSync(from)) await copyTree(`${from}/.`, to);
}
