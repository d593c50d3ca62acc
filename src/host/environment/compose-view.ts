import { existsSync, mkdirSync, mkdtempSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { isInside, realPathOf } from "../disk/files.ts";
import { isPlainFolder } from "../disk/inside.ts";
import { localPathOf } from "../git/remote.ts";
import type { HostContext } from "../jobs/context.ts";
import { CACHE_FOLDER, makeCacheFolder } from "./package-caches.ts";
import { makePrivateHome } from "./private-home.ts";
import { type Provisions, privateFiles, readProvisions } from "./provisions.ts";
import type { Needs, Site } from "./site.ts";
import { surroundingsOf } from "./surroundings.ts";
import { arrange, type Entry, readable, seenAt, TEMPORARY, type View } from "./view.ts";

/** Decides what one command sees, and makes the private folders that this takes. */
export function composeView(context: HostContext, site: Site, needs: Needs): View {
  const { paths } = context;
  const { folder, name, repository, user, mirror } = site;
  const { home, hidden, shown, caches } = surroundingsOf(context);
  const files = privateFiles(paths, name);
  const own = needs.isReadOnly ? files.reader : files.root;
  makePrivateHome(join(own, "home"), user, caches);
  mkdirSync(join(own, "tmp"), { recursive: true });

  const seen = (path: string) => seenAt(hidden, path);
  const state = [seen(paths.home), realPathOf(paths.home)];
  // The user's own clone holds files that were never committed, and a local remote takes pushes.
  const clones = [user.checkout, repository && localPathOf(repository.repo)]
    .flatMap((path) => (path && existsSync(path) ? realPathOf(path) : []))
    .filter((path) => ![...hidden, ...state].some((root) => isInside(root, path)));
  const tools = [...shown, ...user.hookFolders, ...(needs.tools ?? [])].filter(
    (path) => !state.some((root) => isInside(root, seen(path))),
  );
  const borrowed = mirror ? [join(mirror, "objects"), join(mirror, "lfs")] : [];
  const provisions = readProvisions(paths, name);

  const entries: Entry[] = [
    ...[...hidden.filter((path) => path !== home && path !== TEMPORARY), ...new Set(clones)].map(
      (at): Entry => ({ kind: "hide", at }),
    ),
    ...[...new Set(state)].map((at): Entry => ({ kind: "hide", at, isSealed: at !== home })),
    ...[...tools, paths.bin, ...borrowed].filter(existsSync).map(readable),
    { kind: "write", at: TEMPORARY, source: join(own, "tmp") },
    { kind: "write", at: home, source: join(own, "home") },
    cacheOf(context, site, needs, provisions),
    { kind: needs.isReadOnly ? "read" : "write", at: folder, source: folder },
    ...packagesOf(context, site, needs, provisions),
    ...(needs.entries ?? []),
  ];
  const placed = entries.map((entry): Entry => {
    const at = entry.kind === "hide" ? entry.at : seen(entry.at);
    const isInPlace = entry.kind === "read" && entry.source === entry.at;
    return isInPlace ? { ...entry, at, source: at } : { ...entry, at };
  });
  return {
    entries: arrange(placed),
    cwd: seen(folder),
    isOffline: Array.isArray(repository?.network),
  };
}

/** Agents share their project's cache. Whatever gives a verdict has one that no agent has written. */
function cacheOf(context: HostContext, site: Site, needs: Needs, provisions: Provisions): Entry {
  const { paths } = context;
  const { home, caches } = surroundingsOf(context);
  const files = privateFiles(paths, site.name);
  const isShared = provisions.caches === undefined && !isInside(paths.scratch, site.folder);
  const shared = isShared && site.repository ? join(paths.caches, site.repository.id) : undefined;
  const source = needs.isReadOnly ? join(files.reader, "cache") : (shared ?? files.cache);
  makeCacheFolder(source, caches);
  // Eviction goes by this time.
  if (source === shared && !needs.isGit) utimesSync(source, new Date(), new Date());

  const at = join(home, CACHE_FOLDER);
  const lowers = context.sandbox.hasOverlays ? (provisions.caches ?? []).filter(existsSync) : [];
  return lowers.length === 0
    ? { kind: "write", at, source }
    : overlay(files.work, needs, { at, lowers, upper: source });
}

function packagesOf(
  context: HostContext,
  site: Site,
  needs: Needs,
  provisions: Provisions,
): Entry[] {
  const { packages = [], installed_in } = provisions;
  const { work } = privateFiles(context.paths, site.name);
  const mounts = packages
    .filter(({ path, lower }) => existsSync(lower) && isPlainFolder(site.folder, path))
    // Git needs no packages below a whole checkout, and must keep what it writes there.
    .filter(({ upper }) => context.sandbox.hasOverlays && !(needs.isGit && upper === site.folder))
    .map(({ path, lower, upper }) =>
      overlay(work, needs, { at: join(site.folder, path), lowers: [lower], upper }),
    );
  return installed_in === undefined
    ? mounts
    : [...mounts, { kind: "link", at: installed_in, source: site.folder }];
}

/** Git's commands run side by side, and two overlays cannot both write to one folder. */
function overlay(
  workFolder: string,
  { isGit, isReadOnly }: Needs,
  { at, lowers, upper }: { at: string; lowers: readonly string[]; upper: string },
): Entry {
  if (isReadOnly) return { kind: "overlay", at, lowers };
  if (isGit) return { kind: "overlay", at, lowers: [...lowers, upper] };
  mkdirSync(workFolder, { recursive: true });
  return {
    kind: "overlay",
    at,
    lowers,
    upper: { folder: upper, work: mkdtempSync(`${workFolder}/`) },
  };
}
