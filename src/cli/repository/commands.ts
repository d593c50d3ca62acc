import { isRecord } from "../json-file.ts";

export interface Commands {
  readonly setup: string | null;
  readonly check: string | null;
}

/** A top-level file of the base branch, or `undefined` where it has none. */
export type ReadFile = (name: string) => string | undefined;

const NPM_PLACEHOLDER = "no test specified";

/** Flags with which linters, formatters and test runners rewrite what they check. */
const FIXING =
  /\s(--fix|--write|--apply(-unsafe)?|--update-?[sS]napshots?)(?![\w-])|\bprettier\b.*\s-w\b|\b(jest|vitest)\b.*\s-u\b/;

function packageScripts(manifest: string): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(manifest.replace(/^\uFEFF/, ""));
    return isRecord(parsed) && isRecord(parsed.scripts) ? parsed.scripts : {};
  } catch {
    return {};
  }
}

function packageManager(read: ReadFile): { name: string; install: string } {
  const has = (name: string) => read(name) !== undefined;
  if (has("pnpm-lock.yaml")) return { name: "pnpm", install: "pnpm install --frozen-lockfile" };
  if (has("bun.lock") || has("bun.lockb")) {
    return { name: "bun", install: "bun install --frozen-lockfile" };
  }
  if (has("yarn.lock")) {
    const flag = has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile";
    return { name: "yarn", install: `yarn install ${flag}` };
  }
  // Without this flag the install itself would add a lockfile to every task's diff.
  return {
    name: "npm",
    install: has("package-lock.json") ? "npm ci" : "npm install --no-package-lock",
  };
}

/** The scripts that a check would use, but that rewrite files. */
export function findFixingScripts(read: ReadFile): string[] {
  const scripts = packageScripts(read("package.json") ?? "");
  return ["lint", "typecheck", "test", "check"].filter((name) => {
    const body = scripts[name];
    return typeof body === "string" && FIXING.test(body);
  });
}

function forNode(read: ReadFile): Commands | undefined {
  const manifest = read("package.json");
  if (manifest === undefined) return undefined;
  const scripts = packageScripts(manifest);
  const { name, install } = packageManager(read);
  const fixing = findFixingScripts(read);
  const usable = (script: string) => {
    const body = scripts[script];
    return typeof body === "string" && !body.includes(NPM_PLACEHOLDER) && !fixing.includes(script);
  };
  const checks = ["lint", "typecheck", "test"].flatMap(
    (script) =>
      [script, ...(fixing.includes(script) ? [`${script}:ci`, `${script}:check`] : [])].find(
        usable,
      ) ?? [],
  );
  if (checks.length === 0) checks.push(...["check", "build"].filter(usable).slice(0, 1));
  return {
    setup: /ependencies"|"workspaces"/.test(manifest) ? install : null,
    check: checks.map((script) => `${name} run ${script}`).join(" && ") || null,
  };
}

function forMake(read: ReadFile): Commands | undefined {
  const target = /^(test|check)\s*:(?!=)/m.exec(read("Makefile") ?? "")?.[1];
  return target ? { setup: null, check: `make ${target}` } : undefined;
}

/** The first file that a repository has decides. */
const BY_FILE: readonly (Commands & { file: string })[] = [
  { file: "Cargo.toml", setup: null, check: "cargo test" },
  { file: "go.mod", setup: null, check: "go vet ./... && go test ./..." },
  { file: "uv.lock", setup: "uv sync", check: "uv run pytest" },
  { file: "poetry.lock", setup: "poetry install", check: "poetry run pytest" },
  { file: "pytest.ini", setup: null, check: "python3 -m pytest" },
  { file: "pyproject.toml", setup: null, check: "python3 -m pytest" },
  { file: "Gemfile", setup: "bundle install", check: "bundle exec rake" },
  { file: "mix.exs", setup: "mix deps.get", check: "mix test" },
  { file: "gradlew", setup: null, check: "./gradlew check" },
  { file: "pom.xml", setup: null, check: "mvn -B verify" },
  { file: "Package.swift", setup: null, check: "swift test" },
];

/** How this repository is likely to be installed and checked. */
export function guessCommands(read: ReadFile): Commands {
  const guesses = [
    forNode(read),
    BY_FILE.find(({ file }) => read(file) !== undefined),
    forMake(read),
  ];
  const best = guesses.find((guess) => guess?.check) ?? guesses.find(Boolean);
  return { setup: best?.setup ?? null, check: best?.check ?? null };
}
