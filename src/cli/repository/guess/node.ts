import { USUAL_INSTALL_INPUTS } from "../../../contract/install-inputs.ts";
import { shellWord } from "../../../contract/words.ts";
import { type Commands, chain, type Tree } from "./guess.ts";
import {
  listNeededEarlier,
  listOwnFiles,
  needsBuild,
  type Package,
  readPackage,
  readWorkspaces,
} from "./packages.ts";

const NPM_PLACEHOLDER = "no test specified";

/** Flags with which linters, formatters and test runners rewrite what they check. */
const FIXING =
  /\s(--fix|--write|--apply(-unsafe)?|--update-?[sS]napshots?)(?![\w-])|\bprettier\b.*\s-w\b|\b(jest|vitest)\b.*\s-u\b/;

const ALWAYS_RUN = ["preinstall", "install", "postinstall"];
const MAKING = ["build", "prepare"];

interface Manager {
  readonly name: string;
  readonly install: string;
  /** A package's own scripts that its install runs, in their order. */
  readonly lifecycle: readonly string[];
  /** Runs a script in each workspace that has it. */
  readonly runEach: (script: string) => string;
}

/** Npm goes through the workspaces as they are listed, whichever needs another one built first. */
function runEachWithNpm(workspaces: readonly Package[], script: string): string {
  const earlier = MAKING.includes(script) ? listNeededEarlier(workspaces) : [];
  const first = earlier
    .filter(({ scripts }) => script in scripts)
    .map(({ folder }) => `-w ${shellWord(folder)}`);
  const all = `npm run ${script} --workspaces --if-present`;
  return first.length > 0 ? `npm run ${script} ${first.join(" ")} && ${all}` : all;
}

function findManager(
  { paths, read }: Tree,
  { manifest }: Package,
  workspaces: readonly Package[],
): Manager {
  const has = (name: string) => paths.includes(name);
  const declared = typeof manifest.packageManager === "string" ? manifest.packageManager : "";
  const usual = {
    lifecycle: [...ALWAYS_RUN, "prepublish", "prepare"],
    runEach: (script: string) => runEachWithNpm(workspaces, script),
  };
  if (has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") || declared.startsWith("pnpm@")) {
    const install = `pnpm install ${has("pnpm-lock.yaml") ? "--frozen-lockfile" : "--no-lockfile"}`;
    return {
      name: "pnpm",
      install,
      lifecycle: [...ALWAYS_RUN, "prepare"],
      runEach: (script) => `pnpm -r run ${script}`,
    };
  }
  if (has("bun.lock") || has("bun.lockb"))
    return {
      ...usual,
      name: "bun",
      install: "bun install --frozen-lockfile",
      runEach: (script) => `bun run --filter '*' ${script}`,
    };
  if (read("yarn.lock")?.includes("\n__metadata:") || (has("yarn.lock") && has(".yarnrc.yml")))
    return {
      name: "yarn",
      install: "yarn install --immutable",
      lifecycle: ALWAYS_RUN,
      runEach: (script) => `yarn workspaces foreach -At --exclude . run ${script}`,
    };
  if (has("yarn.lock"))
    return { ...usual, name: "yarn", install: "yarn install --frozen-lockfile" };
  const isLocked = has("package-lock.json") || has("npm-shrinkwrap.json");
  // Without this flag the install itself would add a lockfile to every task's diff.
  return { ...usual, name: "npm", install: isLocked ? "npm ci" : "npm install --no-package-lock" };
}

function isUsable({ scripts }: Package, script: string): boolean {
  const body = scripts[script];
  return body !== undefined && !body.includes(NPM_PLACEHOLDER) && !FIXING.test(body);
}

/** The scripts that a check would use, but that rewrite files. */
export function findFixingScripts(tree: Tree): string[] {
  const { scripts } = readPackage(tree, ".");
  return ["lint", "typecheck", "test", "check"].filter((name) => FIXING.test(scripts[name] ?? ""));
}

function guessCheck(
  tree: Tree,
  { name, runEach }: Manager,
  root: Package,
  workspaces: readonly Package[],
) {
  function commandFor(script: string): string | undefined {
    const others = FIXING.test(root.scripts[script] ?? "")
      ? [`${script}:ci`, `${script}:check`]
      : [];
    const own = [script, ...others].find((each) => isUsable(root, each));
    if (own) return `${name} run ${own}`;
    const having = workspaces.filter(({ scripts }) => script in scripts);
    const usable = having.filter((each) => isUsable(each, script));
    if (usable.length === 0) return undefined;
    if (usable.length === having.length) return runEach(script);
    return (
      chain(...usable.map(({ folder }) => `(cd ${shellWord(folder)} && ${name} run ${script})`)) ??
      undefined
    );
  }
  const checks = ["lint", "typecheck", "test"].map(commandFor).filter(Boolean);
  if (checks.length === 0) return commandFor("check") ?? commandFor("build") ?? null;
  return chain(needsBuild(tree, workspaces) && commandFor("build"), ...checks);
}

export function guessNode(tree: Tree): Commands | undefined {
  if (!tree.paths.includes("package.json")) return undefined;
  const root = readPackage(tree, ".");
  const workspaces = readWorkspaces(tree, root);
  const manager = findManager(tree, root, workspaces);
  const check = guessCheck(tree, manager, root, workspaces);
  if (workspaces.length === 0 && Object.keys(root.dependencies).length === 0)
    return { install: null, install_inputs: null, setup: null, check };

  // The project's own scripts need its source, so the install runs without them, and the setup runs them.
  const scriptsOf = (packages: readonly Package[]) =>
    manager.lifecycle.filter((script) => packages.some(({ scripts }) => script in scripts));
  const [ofRoot, ofWorkspaces] = [scriptsOf([root]), scriptsOf(workspaces)];
  // Npm refuses even this in a project whose `devEngines` names another manager.
  const force = manager.name !== "npm" && "devEngines" in root.manifest ? "--force " : "";
  const remove = (scripts: readonly string[]) =>
    `npm pkg delete ${force}${scripts.map((script) => `scripts.${script}`).join(" ")}`;
  const scripted = workspaces
    .filter((each) => scriptsOf([each]).length > 0)
    .map(({ folder }) => shellWord(folder));
  // Npm compiles a package that has this file, though no script says so.
  const isNative = tree.paths.includes("binding.gyp") && !ofRoot.includes("install");
  const files = listOwnFiles(tree, root, workspaces);
  const isRun = (script: string) =>
    script !== "preinstall" || !/only-allow/.test(root.scripts[script] ?? "");
  return {
    install: chain(
      ofRoot.length > 0 && remove(ofRoot),
      scripted.length > 0 &&
        `for folder in ${scripted.join(" ")}; do ${remove(ofWorkspaces)} --prefix "$folder"; done`,
      manager.install,
    ),
    install_inputs: files.length > 0 ? [...USUAL_INSTALL_INPUTS, ...files] : null,
    setup: chain(
      ...ofWorkspaces.map(manager.runEach),
      isNative && "npx node-gyp rebuild",
      // Running `install` by name also runs the scripts before and after it.
      ...ofRoot
        .filter(
          (script) => isRun(script) && (!ofRoot.includes("install") || !/.install$/.test(script)),
        )
        .map((script) => `${manager.name} run ${script}`),
    ),
    check,
  };
}
