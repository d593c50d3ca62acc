import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { lookAt } from "../disk/inside.ts";
import { platform } from "../platform/index.ts";
import { findProgram } from "../processes/find-program.ts";

/** Under a sandbox's home, this one folder holds every cache. Most tools look there by themselves. */
export const CACHE_FOLDER = ".cache";

/** Where each tool keeps what it downloads, under the home. None holds settings or programs on the PATH. */
const CACHES: Record<string, readonly string[]> = {
  npm: [".npm"],
  node: [".cache/node", ".cache/node-gyp", "Library/Caches/node-gyp"],
  pnpm: [".cache/pnpm", ".local/share/pnpm/store", "Library/pnpm/store", "Library/Caches/pnpm"],
  yarn: [".cache/yarn", ".yarn/berry", "Library/Caches/Yarn"],
  bun: [".bun/install/cache"],
  cargo: [".cargo/registry", ".cargo/git"],
  go: ["go/pkg", ".cache/go-build", "Library/Caches/go-build"],
  python3: [".cache/pip", "Library/Caches/pip"],
  uv: [".cache/uv"],
  poetry: [".cache/pypoetry", "Library/Caches/pypoetry"],
  java: [
    ".m2/repository",
    ".m2/wrapper",
    ".gradle/caches",
    ".gradle/wrapper",
    ".gradle/native",
    ".gradle/daemon",
    ".gradle/.tmp",
  ],
  dotnet: [".nuget/packages"],
};

/** The caches of the tools on this machine, as paths under a home. */
export function listPackageCaches(): string[] {
  return Object.entries(CACHES)
    .flatMap(([tool, paths]) => (findProgram(tool) === undefined ? [] : paths))
    .filter((path) => platform.hasLibraryFolder || !path.startsWith("Library/"));
}

/** For Codex's own sandbox, which cannot make them. */
export function preparePackageCaches(home: string): string[] {
  const folders = listPackageCaches().map((path) => join(home, path));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  return folders;
}

const isElsewhere = (path: string) => !path.startsWith(`${CACHE_FOLDER}/`);
const nameInCache = (path: string) => path.replace(/^\./, "").replaceAll("/", "-");

/** Leads the tools that look elsewhere in a new home to its cache folder. */
export function linkCaches(home: string, caches: readonly string[]): void {
  for (const path of caches.filter(isElsewhere)) {
    const link = join(home, path);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), join(home, CACHE_FOLDER, nameInCache(path))), link);
  }
}

/** No tool can make a folder through a link that leads nowhere. */
export function makeCacheFolder(folder: string, caches: readonly string[]): void {
  mkdirSync(folder, { recursive: true });
  for (const name of caches.filter(isElsewhere).map(nameInCache)) {
    if (!lookAt(join(folder, name))) mkdirSync(join(folder, name));
  }
}
