// A check runs an agent's code, so what it leaves in its cache could sway a later check. That is
// kept as an offer, and later checks get it only once the checked tree is on the project's base.
import { randomUUID } from "node:crypto";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Commit } from "../../contract/jobs/index.ts";
import { redact } from "../../contract/redact.ts";
import { readRecord, writeRecord } from "../disk/files.ts";
import { isPlainFolder } from "../disk/inside.ts";
import { copyTree, runTool } from "../disk/trees.ts";
import type { Environment } from "../environment/environment.ts";
import { privateFiles, readProvisions, saveProvisions } from "../environment/provisions.ts";
import { treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { digestOf } from "../wording/text.ts";
import { draftEntry, evictUnlessUsed, isEmptyCache, noteUse, publishEntry } from "./entries.ts";

/** A mount's options must fit in 4 KB. Beginning afresh also drops what is no longer needed. */
const MOST_LAYERS = 12;
const MOST_OFFERS = 4;
const RECENT_COMMITS = 50;

interface Pile {
  /** Entries of the store, the first at the bottom. */
  readonly layers: readonly string[];
  /** Each was made on top of exactly those. */
  readonly offers: readonly { readonly tree: string; readonly name: string }[];
}

/** Gives a check its cache. The function that this returns offers that cache, once the check has passed. */
export async function provideCheckCache(
  mirror: Mirror,
  environment: Environment,
  { base, installed, commands }: { base: Commit; installed: string | undefined; commands: unknown },
): Promise<(sha: string) => Promise<void>> {
  const { context, repository } = mirror;
  const { paths, sandbox } = context;
  if (!sandbox.confiner) return async () => undefined;

  const file = installed
    ? join(paths.store, installed, `${digestOf(commands)}.pile.json`)
    : join(paths.notes, `${digestOf([repository.repo, sandbox.hasOverlays, commands])}.pile.json`);
  const cacheIn = (name: string) => join(paths.store, name, "cache");
  function readPile(): Pile {
    const pile = readRecord<Pile>(file);
    return pile?.layers.map(cacheIn).every(existsSync) ? pile : { layers: [], offers: [] };
  }
  function savePile(before: Pile, after: Pile): void {
    writeRecord(file, after);
    const namesOf = ({ layers, offers }: Pile) => [...layers, ...offers.map(({ name }) => name)];
    for (const name of namesOf(before).filter((each) => !namesOf(after).includes(each)))
      context.afterwards(evictUnlessUsed(paths, name));
  }

  if (base.branch === repository.trunk && readPile().offers.length > 0) {
    const log = [
      "log",
      "--first-parent",
      "--no-show-signature",
      `-${RECENT_COMMITS}`,
      "--format=%T",
      base.sha,
    ];
    const landed = await mirror.remember(log.join(" "), () => mirror.git(log));
    const pile = readPile();
    const name = pile.offers.findLast(
      ({ tree, name }) => landed.includes(tree) && existsSync(cacheIn(name)),
    )?.name;
    // Without overlays, each offer is a whole copy.
    const stacked = name && (sandbox.hasOverlays ? [...pile.layers, name] : [name]);
    if (stacked)
      savePile(pile, { layers: stacked.length > MOST_LAYERS ? [] : stacked, offers: [] });
  }

  const { layers } = readPile();
  const caches = [installed ?? [], layers].flat().map(cacheIn).filter(existsSync);
  const before = readProvisions(paths, environment.name);
  saveProvisions(paths, environment.name, { ...before, uses: [...before.uses, ...layers], caches });
  for (const name of layers) noteUse(paths, name);
  const { root, cache } = privateFiles(paths, environment.name);
  const newest = caches.at(-1);
  if (newest && !sandbox.hasOverlays) await copyTree(`${newest}/.`, cache);
  const stamp = join(root, "stamp");
  writeFileSync(stamp, "");

  return async (sha) => {
    if (!isPlainFolder(root, "cache") || !(await hasNewFiles(cache, stamp))) return;
    const [name, draft] = [`cache-${randomUUID().slice(0, 13)}`, draftEntry(paths)];
    renameSync(cache, join(draft, "cache"));
    await runTool("chmod", ["-R", "u+rX", draft]);
    await publishEntry(paths, draft, name, {
      what: `A package cache for the checks of ${redact(repository.repo)}`,
    });
    const offer = { name, tree: await treeOf(mirror, sha) };
    const pile = readPile();
    const isWanted =
      pile.layers.join() === layers.join() &&
      (!installed || existsSync(join(paths.store, installed)));
    if (isWanted) savePile(pile, { layers, offers: [...pile.offers, offer].slice(-MOST_OFFERS) });
    else await evictUnlessUsed(paths, name);
  };
}

async function hasNewFiles(cache: string, stamp: string): Promise<boolean> {
  if (isEmptyCache(cache)) return false;
  return (
    (await runTool("find", [cache, "-type", "f", "-cnewer", stamp, "-print", "-quit"], {
      okCodes: [0, 1],
    })) !== ""
  );
}
