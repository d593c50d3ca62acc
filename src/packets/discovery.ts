import type { BatchConfig, PlanProblem } from "../contract/jobs/index.ts";
import { normalizePath } from "./scope.ts";

export const PROMPT_FILE = "PROMPT.md";
export const STATUS_FILE = "STATUS.md";
export const DONE_FILE = ".DONE";
/** Where packets are written, unless an area or a folder is named. */
export const DEFAULT_FOLDER = "tasks";
const ARCHIVE = "archive";

/** A packet's folder that the target names, or that a dependency could name. */
export interface Found {
  readonly folder: string;
  readonly area: string;
  readonly context: string | undefined;
  /** `outside` is unfinished, and not to be run. */
  readonly state: "pending" | "done" | "outside";
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const inFolder = (folder: string, name: string): string =>
  folder === "" ? name : `${folder}/${name}`;

/** Finds the packets that matter to a target, from the paths of the repository's files. */
export function discover(paths: readonly string[], target: string, config: BatchConfig) {
  const [prompts, done] = [foldersWith(PROMPT_FILE, paths), foldersWith(DONE_FILE, paths)];
  const areas = Object.entries(config.task_areas).map(([name, area]) => ({
    ...area,
    name: name.toLowerCase(),
    path: normalizePath(area.path),
  }));

  const problems: PlanProblem[] = [];
  const roots = new Set<string>();
  const singles = new Set<string>();
  const unnamed = findBacklog(paths, config).map(({ folder }) => normalizePath(folder));
  const isFolder = (folder: string) =>
    folder === "" || paths.some((path) => path.startsWith(`${folder}/`));
  for (const word of splitTarget(target)) {
    const path = normalizePath(word);
    const named = areas.filter(({ name }) => word === "all" || name === word.toLowerCase());
    const folder = nameOf(path) === PROMPT_FILE ? parentOf(path) : path;
    if (named.length > 0) for (const area of named) roots.add(area.path);
    else if (word === "all" && unnamed.length > 0) for (const root of unnamed) roots.add(root);
    else if (prompts.has(folder) && folder !== "") singles.add(folder);
    else if (isFolder(path)) roots.add(path);
    else problems.push(unknownTarget(word, areas));
  }

  const rootOf = (folder: string) =>
    isArchived(folder) ? parentOf(parentOf(folder)) : parentOf(folder);
  const known = new Set([...roots, ...[...singles].map(rootOf), ...areas.map(({ path }) => path)]);
  const folders = [...new Set([...prompts, ...done])].filter(
    (folder) => folder !== "" && known.has(rootOf(folder)),
  );
  const found = folders.sort().map((folder): Found => {
    const area = areas.find(({ path }) => path === rootOf(folder));
    const isWanted = !isArchived(folder) && (roots.has(parentOf(folder)) || singles.has(folder));
    return {
      folder,
      area: area?.name ?? nameOf(rootOf(folder)).toLowerCase(),
      context: area?.context,
      state: done.has(folder) ? "done" : isWanted ? "pending" : "outside",
    };
  });
  return { found, problems };
}

/** Counts the pending packets of each area, and of any other folder by the IDs in their names. */
export function findBacklog(paths: readonly string[], config: BatchConfig) {
  const areas = Object.values(config.task_areas).map(({ path }) => normalizePath(path));
  if (areas.length === 0) areas.push(DEFAULT_FOLDER);
  const done = foldersWith(DONE_FILE, paths);
  const counts = new Map<string, number>();
  for (const folder of foldersWith(PROMPT_FILE, paths)) {
    const root = parentOf(folder);
    const isPacket = areas.includes(root) || /^[A-Z]+-\d+/.test(nameOf(folder));
    if (folder === "" || !isPacket || done.has(folder) || isArchived(folder)) continue;
    counts.set(root, (counts.get(root) ?? 0) + 1);
  }
  return [...counts].map(([folder, packets]) => ({ folder: folder || ".", packets }));
}

function foldersWith(file: string, paths: readonly string[]): Set<string> {
  return new Set(paths.filter((path) => nameOf(path) === file).map(parentOf));
}

function isArchived(folder: string): boolean {
  return nameOf(parentOf(folder)) === ARCHIVE;
}

/** Words, of which one in quotes may hold spaces. */
function splitTarget(target: string): string[] {
  return [...target.matchAll(/"([^"]+)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
}

function unknownTarget(word: string, areas: readonly { name: string }[]): PlanProblem {
  const problem = { code: "unknown_target", line: 1 };
  if (word === "all") {
    const message =
      "The base branch holds no pending packet. Write one with `sluice batch new`, then commit and push it.";
    return { ...problem, file: DEFAULT_FOLDER, message };
  }
  const known =
    areas.length > 0 ? ` The areas are: ${areas.map(({ name }) => name).join(", ")}.` : "";
  return {
    ...problem,
    file: word,
    message: `The base branch has no such area, folder or PROMPT.md.${known}`,
  };
}
