import { dirname, join } from "node:path/posix";
import picomatch from "picomatch";
import { isRecord } from "../../json-file.ts";
import type { Tree } from "./guess.ts";

const DEPENDENCY_KINDS = ["dependencies", "devDependencies", "optionalDependencies"];
/** Yarn's own program, a plugin of it, or its folder of packages. */
const YARN_PATH =
  /^[\s-]*(?:yarnPath:|path:|cacheFolder:|yarn-path|yarn-offline-mirror) +["']?([^\s"']+)/gm;

/** One `package.json`. */
export interface Package {
  readonly folder: string;
  readonly manifest: Record<string, unknown>;
  readonly scripts: Record<string, string>;
  readonly dependencies: Record<string, string>;
}

function textsOf(value: unknown): Record<string, string> {
  const entries = Object.entries(isRecord(value) ? value : {});
  return Object.fromEntries(
    entries.flatMap(([name, text]) => (typeof text === "string" ? [[name, text]] : [])),
  );
}

function parseManifest(text: string): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    return isRecord(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

export function readPackage(tree: Tree, folder: string): Package {
  const manifest = parseManifest(tree.read(join(folder, "package.json")) ?? "");
  const dependencies = DEPENDENCY_KINDS.flatMap((kind) => Object.entries(textsOf(manifest[kind])));
  return {
    folder,
    manifest,
    scripts: textsOf(manifest.scripts),
    dependencies: Object.fromEntries(dependencies),
  };
}

function workspaceGlobs(tree: Tree, { manifest: { workspaces } }: Package): string[] {
  const [, ofPnpm] =
    /^packages:(.*(?:\r?\n(?![\w"']).*)*)/m.exec(tree.read("pnpm-workspace.yaml") ?? "") ?? [];
  if (ofPnpm !== undefined)
    return (
      ofPnpm
        .replace(/#.*/g, "")
        .replace(/^\s*- /gm, " ")
        .match(/[^\s'",[\]]+/g) ?? []
    );
  const listed = isRecord(workspaces) ? workspaces.packages : workspaces;
  return Array.isArray(listed) ? listed.filter((glob) => typeof glob === "string") : [];
}

/** The other packages of a monorepo, in the order that its manifest lists them. */
export function readWorkspaces(tree: Tree, root: Package): Package[] {
  const globs = workspaceGlobs(tree, root)
    .map((glob) => glob.replace(/^(!?)\.\/|\/$/g, "$1"))
    .filter(Boolean);
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const folders = tree.paths
    .filter((path) => path.endsWith("/package.json") && !path.includes("node_modules/"))
    .map(dirname);
  const members = globs
    .filter((glob) => !glob.startsWith("!"))
    .map((glob) => picomatch(glob, { ignore }))
    .flatMap((isMember) => folders.filter((folder) => isMember(folder)));
  return [...new Set(members)].map((folder) => readPackage(tree, folder));
}

/** The packages that others use, each after those that it uses. None, if the listed order will do. */
export function listNeededEarlier(workspaces: readonly Package[]): Package[] {
  const usedBy = ({ dependencies }: Package) =>
    workspaces.filter(({ manifest: { name } }) => typeof name === "string" && name in dependencies);
  const isInOrder = workspaces.every((each, index) =>
    usedBy(each).every((used) => workspaces.indexOf(used) <= index),
  );
  if (isInOrder) return [];
  const seen = new Set<Package>();
  function visit(each: Package): Package[] {
    if (seen.has(each)) return [];
    seen.add(each);
    return [...usedBy(each).flatMap(visit), each];
  }
  return workspaces.flatMap(usedBy).flatMap(visit);
}

/** The files of the repository that an install reads or links to, beside its manifests. */
export function listOwnFiles(tree: Tree, root: Package, workspaces: readonly Package[]): string[] {
  const programs = workspaces.flatMap(({ folder, manifest: { bin } }) =>
    Object.values(typeof bin === "string" ? { bin } : textsOf(bin)).map((path) =>
      join(folder, path),
    ),
  );
  const local = [root, ...workspaces].flatMap(({ folder, dependencies }) =>
    Object.values(dependencies).flatMap((version) => {
      const [, path] = /^(?:file:|portal:|(?=\.\.?\/))(.+)/.exec(version) ?? [];
      return path === undefined ? [] : join(folder, path).replace(/\/$/, "");
    }),
  );
  const patches = tree.paths.filter(
    (path) =>
      path.endsWith(".patch") &&
      !/^(\.yarn\/)?patches\//.test(path) &&
      /\bpatch/.test(dirname(path)),
  );
  const yarnSettings = [".yarnrc", ".yarnrc.yml"].map(tree.read).join("\n");
  const ofYarn = [...yarnSettings.matchAll(YARN_PATH)]
    .map(([, path = ""]) => join(path).replace(/\/$/, ""))
    .filter((path) => !/^\.yarn\/(releases|plugins)\//.test(path));
  const isTracked = (path: string) =>
    tree.paths.some((each) => each === path || each.startsWith(`${path}/`));
  return [...new Set([...programs, ...local, ...patches, ...ofYarn])].filter(isTracked);
}

/** One package imports another by a file that only a build makes. */
export function needsBuild(tree: Tree, workspaces: readonly Package[]): boolean {
  return workspaces.some(({ folder, manifest: { name, main, exports } }) => {
    const isUsed = workspaces.some(
      ({ dependencies }) => typeof name === "string" && name in dependencies,
    );
    const entries = JSON.stringify([main, exports]).match(/[^"]+\.[cm]?js(?=")/g) ?? [];
    return (
      isUsed &&
      entries.some((path) => !path.includes("*") && !tree.paths.includes(join(folder, path)))
    );
  });
}
