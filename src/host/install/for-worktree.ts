import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../disk/files.ts";
import { isPlainFolder, lookAt, stampOf } from "../disk/inside.ts";
import { copyTree, removeFolder } from "../disk/trees.ts";
import { privateFiles, readProvisions, saveProvisions } from "../environment/provisions.ts";
import { type Checkout, exclude } from "../git/checkout.ts";
import type { Mirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import { findTaskRecord, updateTaskRecord } from "../git/task-record.ts";
import type { StepResult } from "../jobs/prepare.ts";
import { readStored } from "../store/entries.ts";
import { linkForEditors } from "./editor-links.ts";
import { readInputs } from "./inputs.ts";
import { entryNameOf, obtainInstalled } from "./obtain.ts";
import { isPackageFolder, type Output } from "./outputs.ts";
import { canHold, copyMissing, relocate } from "./place.ts";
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
  await takePackagesOut(mirror, checkout, task, { name, outputs: installed.outputs });
  await putPackagesIn(mirror, checkout, task, name, installed);
  return undefined;
}

/** Also clears the way for the packages that are `coming`. The project's setup must then run again. */
export async function takePackagesOut(
  { context: { paths } }: Mirror,
  { folder, git }: Checkout,
  task: string,
  coming?: { name: string; outputs: readonly Output[] },
): Promise<void> {
  const old = findTaskRecord(paths, task)?.installed;
  const files = old?.files ?? {};
  // A setup may have installed packages here before the project had an install.
  const inTheWay = (coming?.outputs ?? []).map(({ path }) => path).filter(isPackageFolder);
  const folders = [...new Set([...(old?.folders ?? []), ...inTheWay])];
  updateTaskRecord(paths, task, { is_prepared: false, installed: { name: null, folders, files } });
  saveProvisions(paths, task, { uses: coming ? [coming.name] : [] });

  // A file that someone has changed or committed is theirs, and stays.
  const unchanged = Object.keys(files).filter((path) => stampOf(folder, path) === files[path]);
  const there = [...folders.filter((path) => isPlainFolder(folder, path)), ...unchanged];
  const tracked = there.length > 0 ? splitNul(await git(["ls-files", "-z"])) : [];
  const doomed = there.filter((path) => !tracked.some((each) => isInside(path, each)));
  const { packages, cache, work } = privateFiles(paths, task);
  await removeFolder(
    packages,
    work,
    ...(old ? [cache] : []),
    ...doomed.map((path) => join(folder, path)),
  );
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
  const isFree = (path: string) => canHold(folder, path) && !lookAt(join(folder, path));
  // First, so that a copy that is cut short is never committed, and is removed the next time.
  const whole = installed.outputs.filter(({ path }) => isFree(path));
  const foldersAmong = (some: readonly string[]) =>
    some.filter((path) => isPlainFolder(files, path));
  const wholePaths = whole.map(({ path }) => path);
  updateTaskRecord(paths, task, {
    installed: { name: null, folders: foldersAmong(wholePaths), files: {} },
  });
  exclude(checkout, wholePaths);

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
    installed: {
      name,
      folders: foldersAmong([...packages.map(({ path }) => path), ...copied]),
      files: Object.fromEntries(
        copied
          .filter((path) => !isPlainFolder(files, path))
          .map((path) => [path, stampOf(folder, path)]),
      ),
    },
  });
  context.afterwards(linkForEditors(paths, checkout.environment));
}
