import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { platform } from "../platform/index.ts";
import { findProgram } from "../processes/find-program.ts";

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
    ".gradle/caches",
    ".gradle/wrapper",
    ".gradle/native",
    ".gradle/daemon",
    ".gradle/.tmp",
  ],
  dotnet: [".nuget/packages"],
};

/** The caches of the tools on this machine. They are made now, since a sandbox cannot make them. */
export function preparePackageCaches(home: string): string[] {
  const folders = Object.entries(CACHES)
    .flatMap(([tool, paths]) => (findProgram(tool) === undefined ? [] : paths))
    .filter((path) => platform.hasLibraryFolder || !path.startsWith("Library/"))
    .map((path) => join(home, path));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  return folders;
}
