import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside } from "../disk/files.ts";
import { isPlainFolder, lookAt } from "../disk/inside.ts";
import { copyTree, removeFolder } from "../disk/trees.ts";
import { privateFiles, readProvisions, saveProvisions } from "../environment/provisions.ts";
import { type Checkout, exclude } from "../git/checkout.ts";
import type { Mirror } from "../git/mirror.ts";
import { findTaskRecord, updateTaskRecord } from "../git/task-record.ts";
import type { StepResult } from "../jobs/prepare.ts";
import { readStored } from "../store/entries.ts";
import { linkForEditors } from "./editor-links.ts";
import { readInputs } from "./inputs.ts";
import { entryNameOf, obtainInstalled } from "./obtain.ts";
import { copyMissing, relocate } from "./place.ts";
import { type Installed, type InstallTerms, trustDownloads } from "./run.ts";

/**
 * Gives a worktree the packages that its files call for, unless it has them. `sha` holds those
 * files. If the install fails, the packages that it had stay.
 */
export async function installForWorktree(
  mirror: Mirror,
  checkout: Checkout,
  terms: InstallTerms,
  { task, sha, isTrunk }: { task: string; sha: string; isTrunk: boolean },
): Promise<StepResult | undefined> {
  const { paths } = mirror.context;
  const inputs = await readInputs(mirror, terms, sha);
  const name = entryNameOf(inputs);
  if (findTaskRecord(paths, task)?.installed?.name === name && readStored(paths, name))
    return undefined;

  const before = readProvisions(paths, task);
  saveProvisions(paths, task, { ...before, uses: [...before.uses, name] });
  const obtained = await obtainInstalled(mirror, terms, inputs);
  if (obtained.failure) {
    saveProvisions(paths, task, before);
    return obtained.failure;
  }
  if (isTrunk) trustDownloads(mirror, name);

  const { installed } = obtained;
  await takePackagesOut(mirror, checkout, task, {
    name,
    paths: installed.outputs.map(({ path }) => path),
  });
  await putPackagesIn(mirror, checkout, task, name, installed);
  return undefined;
}

/** Also clears the way for the packages that are `coming`. The project's setup must then run again. */
export async function takePackagesOut(
  { context: { paths } }: Mirror,
  checkout: Checkout,
  task: string,
  coming?: { name: string; paths: readonly string[] },
): Promise<void> {
  const old = findTaskRecord(paths, task)?.installed?.paths ?? [];
  const all = [...new Set([...old, ...(coming?.paths ?? [])])];
  updateTaskRecord(paths, task, { is_prepared: false, installed: { name: null, paths: all } });
  saveProvisions(paths, task, { uses: coming ? [coming.name] : [] });
  const { packages, cache, work } = privateFiles(paths, task);
  await removeFolder(packages, work, ...(old.length > 0 ? [cache] : []));
  // Git removes only what it ignores, so nothing that is or could be committed is lost.
  const there = all.filter((path) => lookAt(join(checkout.folder, path)));
  if (there.length > 0)
    await checkout.git(["--literal-pathspecs", "clean", "-ffdXq", "--", ...there]);
  if (!coming) updateTaskRecord(paths, task, { installed: undefined });
}

async function putPackagesIn(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
  name: string,
  installed: Installed,
): Promise<void> {
  const { context } = mirror;
  const { paths, sandbox } = context;
  const { folder } = checkout;
  const own = privateFiles(paths, task);
  const [files, cache] = [join(paths.store, name, "files"), join(paths.store, name, "cache")];
  const isFree = (path: string) =>
    isPlainFolder(folder, dirname(path)) && !lookAt(join(folder, path));
  // First, so that a copy that is cut short can never be committed.
  const whole = installed.outputs.filter(({ path }) => isFree(path));
  exclude(
    checkout,
    whole.map(({ path }) => path),
  );

  const packages = whole
    .filter(({ isLarge }) => isLarge && sandbox.hasOverlays)
    .map(({ path }, index) => ({
      path,
      lower: join(files, path),
      upper: join(own.packages, String(index)),
    }));
  for (const { path, upper } of packages)
    for (const each of [join(folder, path), upper]) mkdirSync(each, { recursive: true });
  const copied: string[] = [];
  for (const { path } of installed.outputs.filter(
    (output) => !packages.some((each) => each.path === output.path),
  ))
    copied.push(...(await copyMissing(files, folder, path)));
  exclude(
    checkout,
    copied.filter((path) => !whole.some((each) => each.path === path)),
  );
  relocate(paths, installed, { files, folder }, (path) => {
    const mount = packages.find((each) => isInside(each.path, path));
    if (mount) return { root: mount.upper, path: relative(mount.path, path) };
    return copied.some((each) => isInside(each, path)) ? { root: folder, path } : undefined;
  });
  if (existsSync(cache) && !sandbox.hasOverlays) await copyTree(`${cache}/.`, own.cache);

  saveProvisions(paths, task, {
    uses: [name],
    packages,
    caches: [cache],
    installed_in: installed.folder,
  });
  updateTaskRecord(paths, task, {
    installed: { name, paths: [...packages.map(({ path }) => path), ...copied] },
  });
  context.afterwards(linkForEditors(paths, checkout.environment));
}
