import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";

/** Within `src/workspace/core`, each module may import only those before it. */
const CORE = [
  "projects",
  "machines",
  "tasks",
  "bounds",
  "sessions",
  "asks",
  "work",
  "remote",
  "gates",
  "landings",
  "demand",
];

/** The parts of the product that each part may import. */
const MAY_IMPORT = {
  contract: [],
  storage: [],
  client: ["contract"],
  packets: ["contract"],
  migrations: ["storage"],
  workspace: ["contract", "storage", "packets"],
  transcript: ["contract", "storage"],
  directory: ["contract", "storage"],
  worker: ["contract", "durable-objects"],
  "durable-objects": ["contract", "storage", "workspace", "transcript", "directory", "migrations"],
  io: ["contract", "client"],
  host: ["contract", "client", "packets", "io"],
  cli: ["contract", "client", "packets", "io", "host"],
  dashboard: ["contract", "client"],
};

/** The parts that may use only the packages named. */
const ONLY_PACKAGES = { contract: ["zod"], storage: [], client: [] };

const OBJECT_FILES =
  /^durable-objects\/(workspace|transcript|directory|oauth-store|mcp-stream)\.ts$/;

const IMPORT =
  /^(?:import|export)(\s+type\b)?(?:[^;"]*?\bfrom)?\s+"([^"]+)"|\bimport\("([^"]+)"\)/gm;
const COMMENT_OR_STRING = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`/g;

function source(path, text) {
  const imports = [...text.matchAll(IMPORT)].map(([, type, fixed, dynamic]) => {
    const name = fixed ?? dynamic;
    const target = name.startsWith(".") ? join(dirname(path), name) : undefined;
    return { name, target, isType: type !== undefined };
  });
  const code = text.replace(COMMENT_OR_STRING, (prose) =>
    prose.startsWith("`") ? (prose.match(/\$\{[^}]*\}/g) ?? []).join("") : "",
  );
  return { path, text, code, imports };
}

const partOf = (path) => path.split("/")[path.startsWith("src/") ? 1 : 0];

/** A workspace file's module, and its rank: a module imports only those of a lower rank. */
function moduleOf(path) {
  const [, , layer, name] = path.split("/");
  if (layer === "kernel") return { name: layer, rank: 0 };
  if (layer === "core") return { name, rank: CORE.includes(name) ? 1 + CORE.indexOf(name) : NaN };
  if (layer === "features") return { name, rank: 1 + CORE.length };
  const above = ["pipeline", "operations", "index.ts"].indexOf(layer);
  return { name: layer, rank: above < 0 ? NaN : 2 + CORE.length + above };
}

const eachImport = (isWrong) => (files) =>
  files.flatMap(({ path, imports }) =>
    imports.filter((entry) => isWrong(path, entry)).map(({ name }) => `${path} imports ${name}`),
  );

const eachWorkspaceImport = (isWrong) =>
  eachImport((path, { target }) => {
    if (!target || partOf(path) !== "workspace" || partOf(target) !== "workspace") return false;
    const [from, to] = [moduleOf(path), moduleOf(target)];
    return from.name !== to.name && isWrong(from, to, target);
  });

function tablesWithSeveralWriters(files) {
  const writes = /\b(?:INSERT(?: OR \w+)? INTO|UPDATE(?: OR \w+)?|DELETE FROM) ([a-z_]+)/g;
  const writers = new Map();
  for (const { path, text } of files.filter((file) => partOf(file.path) === "workspace")) {
    for (const [, table] of text.matchAll(writes)) {
      writers.set(table, new Set(writers.get(table)).add(moduleOf(path).name));
    }
  }
  return [...writers]
    .filter(([, modules]) => modules.size > 1)
    .map(([table, modules]) => `${table} is written by ${[...modules].join(" and ")}`);
}

function importedTablesThatAreWritten(files) {
  const declared = ({ code }) =>
    [...code.matchAll(/\bconst (\w+) = table</g)].map(([, name]) => name);
  const inWorkspace = files.filter(({ path }) => partOf(path) === "workspace");
  const tables = new Set(inWorkspace.flatMap(declared));
  return inWorkspace.flatMap(({ path, code }) => {
    const own = inWorkspace
      .filter((file) => moduleOf(file.path).name === moduleOf(path).name)
      .flatMap(declared);
    return [...code.matchAll(/\b(\w+)\.(?:insert|append|put|update|remove|run)\(/g)]
      .filter(([, name]) => tables.has(name) && !own.includes(name))
      .map(([, name]) => `${path} writes ${name}`);
  });
}

function impureWorkspaceCode(files) {
  const impure =
    /\basync\b|\bawait\b|Date\.now|new Date\(\)|Math\.random|\bfetch\(|^(export )?let /m;
  return files
    .filter(({ path, code }) => partOf(path) === "workspace" && impure.test(code))
    .map(({ path, code }) => `${path} uses ${impure.exec(code)[0]}`);
}

function filesThatMatch(files, folder, pattern) {
  return files
    .filter(({ path, code }) => path.startsWith(folder) && pattern.test(code))
    .map(({ path }) => path);
}

const RULES = [
  {
    name: "each part imports only the parts below it",
    find: eachImport((path, { target }) => {
      if (!target || !target.includes("/") || partOf(target) === partOf(path)) return false;
      return !MAY_IMPORT[partOf(path)]?.includes(partOf(target));
    }),
    breach: { "src/cli/a.ts": 'import { call } from "../workspace/index.ts";' },
  },
  {
    name: "contract uses only zod, and storage and the client use no package",
    find: eachImport((path, { name, target }) => {
      return !target && ONLY_PACKAGES[partOf(path)]?.includes(name) === false;
    }),
    breach: { "src/client/a.ts": 'import {\n  Hono,\n} from "hono";' },
  },
  {
    name: "the CLI reaches the host only through its index",
    find: eachImport((path, { target }) => {
      const isHost = partOf(path) === "cli" && target?.startsWith("src/host/");
      return isHost && target !== "src/host/index.ts";
    }),
    breach: { "src/cli/a.ts": 'const git = await import("../host/git/run.ts");' },
  },
  {
    name: "the Worker knows the objects by their types, and only its index exports them",
    find: eachImport((path, { target, isType }) => {
      const isObject = partOf(path) === "worker" && OBJECT_FILES.test(target ?? "");
      return isObject && !isType && path !== "src/worker/index.ts";
    }),
    breach: {
      "src/worker/a.ts": 'import { Workspace } from "../../durable-objects/workspace.ts";',
    },
  },
  {
    name: "only the Worker and the objects use Cloudflare's APIs",
    find: eachImport((path, { name }) => {
      return (
        /^(cloudflare:|@cloudflare\/)/.test(name) && !/^(src\/worker|durable-objects)/.test(path)
      );
    }),
    breach: { "src/workspace/a.ts": 'import { env } from "cloudflare:workers";' },
  },
  {
    name: "only the host, the CLI and their shared io use Node's modules",
    find: eachImport(
      (path, { name }) => name.startsWith("node:") && !/^src\/(host|cli|io)/.test(path),
    ),
    breach: { "src/worker/a.ts": 'import "node:fs";' },
  },
  {
    name: "the workspace runs from kernel to core, features, pipeline and operations, and no feature imports another",
    find: eachWorkspaceImport((from, to) => !(from.rank > to.rank)),
    breach: { "src/workspace/features/plans/a.ts": 'export * from "../leads/index.ts";' },
  },
  {
    name: "workspace modules meet at their index",
    find: eachWorkspaceImport(
      (_, to, target) => to.rank > 0 && to.rank <= 1 + CORE.length && !target.endsWith("/index.ts"),
    ),
    breach: { "src/workspace/core/gates/a.ts": 'import { x } from "../tasks/store.ts";' },
  },
  {
    name: "only one module writes each table",
    find: tablesWithSeveralWriters,
    breach: {
      "src/workspace/core/tasks/store.ts": 'run("INSERT INTO tasks VALUES (?)");',
      "src/workspace/core/gates/store.ts": 'run("UPDATE tasks SET name = ?");',
    },
  },
  {
    name: "a module writes no table that another declares",
    find: importedTablesThatAreWritten,
    breach: {
      "src/workspace/core/tasks/store.ts": "export const tasks = table<Task>();",
      "src/workspace/core/gates/a.ts": "tasks.update(tx, task, {});",
    },
  },
  {
    name: "no feature writes a task's row",
    find: (files) =>
      filesThatMatch(files, "src/workspace/features/", /\b(update|move|insert)Task\(/),
    breach: { "src/workspace/features/plans/a.ts": "updateTask(tx, task, {});" },
  },
  {
    name: "a caller's rights come from the operation, not from comparing its role",
    find: (files) =>
      filesThatMatch(
        files.filter(({ path }) => !/operations\/(authorize|dispatch)\.ts$/.test(path)),
        "src/workspace/",
        /caller(Of\(tx\))?\??\.role [!=]==|\{[^}]*\brole\b[^}]*\} = callerOf\(tx\);\s*if/,
      ),
    breach: { "src/workspace/core/gates/a.ts": 'if (callerOf(tx).role === "owner") return;' },
  },
  {
    name: "the workspace has no await, clock, randomness, network or module state",
    find: impureWorkspaceCode,
    breach: { "src/workspace/a.ts": "const label = `at ${Date.now()}`;" },
  },
];

const PRODUCT = ["src", "durable-objects", "migrations"]
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path)))
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => source(path, readFileSync(path, "utf8")));

describe.each(RULES)("$name", ({ find, breach }) => {
  test("holds", () => {
    expect(find(PRODUCT)).toEqual([]);
  });

  test("is noticed when broken", () => {
    expect(find(Object.entries(breach).map(([path, text]) => source(path, text)))).toHaveLength(1);
  });
});
