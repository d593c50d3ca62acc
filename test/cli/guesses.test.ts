import { join } from "node:path";
import picomatch from "picomatch";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { guessCommands } from "../../src/cli/repository/guess/index.ts";
import { installOf, USUAL_INSTALL_INPUTS } from "../../src/contract/install-inputs.ts";
import { withoutSecrets } from "../../src/host/environment/without-secrets.ts";
import { findProgram } from "../../src/host/processes/find-program.ts";
import { createSandbox } from "../support/sandbox.ts";

type Files = Record<string, string>;

const json = JSON.stringify;
const manifest = (scripts, more = {}) => json({ scripts, devDependencies: { a: "1" }, ...more });
const guess = (files: Files) =>
  guessCommands({ paths: Object.keys(files), read: (path) => files[path] });

const TESTED = manifest({ test: "x" });
const MONOREPO = { "package.json": json({ workspaces: ["p/*"] }), "p/a/package.json": TESTED };
const BERRY = { "yarn.lock": "\n__metadata:\n" };
const UNITTEST = { "tests/test_a.py": "class A(TestCase): pass" };
const VENV = "python3 -m venv .venv && .venv/bin/pip install";
const CMAKE = "mkdir -p cmake-build && echo '*' > cmake-build/.gitignore && cmake -B cmake-build";

const GUESSES: Record<string, [Files, { install?: string; setup?: string; check?: string }]> = {
  nothing: [{}, {}],
  npm: [
    { "package.json": manifest({ test: "x", lint: "y" }), "package-lock.json": "" },
    { install: "npm ci", check: "npm run lint && npm run test" },
  ],
  "npm with no lockfile and no tests": [
    { "package.json": manifest({ test: 'echo "Error: no test specified"' }) },
    { install: "npm install --no-package-lock" },
  ],
  "npm with no dependencies": [
    { "package.json": json({ scripts: { test: "x" } }) },
    { check: "npm run test" },
  ],
  "a linter that rewrites files": [
    { "package.json": manifest({ lint: "x --fix", "lint:ci": "x" }), "package-lock.json": "" },
    { install: "npm ci", check: "npm run lint:ci" },
  ],
  "a prepare script": [
    { "package.json": manifest({ prepare: "x" }), "package-lock.json": "" },
    { install: "npm pkg delete scripts.prepare && npm ci", setup: "npm run prepare" },
  ],
  "npm workspaces": [
    { ...MONOREPO, "package-lock.json": "" },
    { install: "npm ci", check: "npm run test --workspaces --if-present" },
  ],
  "workspaces of which one has no tests": [
    {
      ...MONOREPO,
      "p/b/package.json": manifest({ test: "echo no test specified" }),
      "package-lock.json": "",
    },
    { install: "npm ci", check: "(cd p/a && npm run test)" },
  ],
  pnpm: [
    { "package.json": TESTED, "pnpm-lock.yaml": "" },
    { install: "pnpm install --frozen-lockfile", check: "pnpm run test" },
  ],
  "pnpm workspaces": [
    { ...MONOREPO, "package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - 'p/*'\n" },
    { install: "pnpm install --no-lockfile", check: "pnpm -r run test" },
  ],
  "a project that refuses npm": [
    { "package.json": manifest({ prepare: "x" }, { devEngines: {} }), "pnpm-lock.yaml": "" },
    {
      install: "npm pkg delete --force scripts.prepare && pnpm install --frozen-lockfile",
      setup: "pnpm run prepare",
    },
  ],
  "classic yarn": [
    { "package.json": TESTED, "yarn.lock": "" },
    { install: "yarn install --frozen-lockfile", check: "yarn run test" },
  ],
  "modern yarn's workspaces, without the root": [
    { ...MONOREPO, ...BERRY },
    {
      install: "yarn install --immutable",
      check: "yarn workspaces foreach -At --exclude . run test",
    },
  ],
  bun: [
    { "package.json": TESTED, "bun.lock": "" },
    { install: "bun install --frozen-lockfile", check: "bun run test" },
  ],
  "Rust beside a broken manifest": [
    { "package.json": "{broken", "Cargo.toml": "" },
    { check: "cargo test" },
  ],
  "a Rust workspace": [{ "Cargo.toml": "[workspace]" }, { check: "cargo test --workspace" }],
  Go: [
    { "go.mod": "require a v1" },
    { install: "go mod download", check: "go vet ./... && go test ./..." },
  ],
  "vendored Go": [
    { "go.mod": "require a v1", "vendor/modules.txt": "" },
    { check: "go vet ./... && go test ./..." },
  ],
  "a Go workspace": [
    { "go.work": "use ./a" },
    {
      check: "go vet $(go list -m -f '{{.Path}}/...') && go test $(go list -m -f '{{.Path}}/...')",
    },
  ],
  uv: [
    { "uv.lock": 'name = "pytest"', "pyproject.toml": "[dependency-groups]\ndev = []" },
    {
      install: "uv sync --frozen --no-install-workspace",
      setup: "uv sync --frozen",
      check: "uv run --frozen python -m pytest",
    },
  ],
  "uv with an extra and a group for tests, and no pytest": [
    {
      "uv.lock": "",
      "pyproject.toml": "project.optional-dependencies.dev = []\ndependency-groups.test = []",
    },
    {
      install: "uv sync --frozen --extra dev --group test --no-install-workspace",
      setup: "uv sync --frozen --extra dev --group test",
      check: "uv run --frozen --extra dev --group test --with pytest python -m pytest",
    },
  ],
  Poetry: [
    { "poetry.lock": "" },
    {
      install: "python3 -m venv .venv && poetry install --no-root --no-directory",
      setup: "poetry install",
      check: "poetry run python -m pytest",
    },
  ],
  "pip's requirements, of which one is the project": [
    { "requirements.txt": "a", "requirements-dev.txt": "-e ." },
    {
      install: `${VENV} -r requirements.txt pytest`,
      setup: ".venv/bin/pip install -r requirements-dev.txt",
      check: ".venv/bin/python -m pytest",
    },
  ],
  "a Python extra that names its own project": [
    { "pyproject.toml": '[project]\nname = "a_b"\noptional-dependencies.test = ["A-b[cli]"]' },
    {
      install: `${VENV} pytest`,
      setup: ".venv/bin/pip install -e '.[test]'",
      check: ".venv/bin/python -m pytest",
    },
  ],
  "Python with no dependencies": [
    { "pyproject.toml": "", "src/a.py": "", ...UNITTEST },
    { check: "PYTHONPATH=src python3 -m unittest discover -s tests" },
  ],
  Ruby: [{ Gemfile: "" }, { install: "bundle install", check: "bundle exec rake" }],
  "a gem": [{ Gemfile: "gemspec" }, { setup: "bundle install", check: "bundle exec rake" }],
  Elixir: [{ "mix.exs": "" }, { setup: "mix deps.get", check: "mix test" }],
  Maven: [{ "pom.xml": "" }, { check: "mvn -B verify" }],
  "Maven's wrapper, in a build that signs": [
    { "pom.xml": "<artifactId>maven-gpg-plugin</artifactId>", mvnw: "" },
    { check: "./mvnw -B verify -Dgpg.skip" },
  ],
  "Gradle's wrapper": [{ gradlew: "", "build.gradle": "" }, { check: "./gradlew check" }],
  "Gradle without it": [{ "build.gradle.kts": "" }, { check: "gradle check" }],
  Swift: [{ "Package.swift": "" }, { check: "swift test" }],
  Make: [{ Makefile: "test := no\r\ncheck: all\r\n" }, { check: "make check" }],
  "CMake with tests that are off": [
    { "CMakeLists.txt": 'option(A_BUILD_TESTS "" OFF)\nif(A_BUILD_TESTS)\nenable_testing()' },
    {
      check: `${CMAKE} -DA_BUILD_TESTS=ON && cmake --build cmake-build && ctest --test-dir cmake-build --output-on-failure --no-tests=error`,
    },
  ],
  "CMake with no tests": [
    { "CMakeLists.txt": "# enable_testing()" },
    { check: `${CMAKE} && cmake --build cmake-build` },
  ],
  Meson: [{ "meson.build": "" }, { check: "meson setup build && meson test -C build" }],
};

describe("init finds", () => {
  test.for(Object.entries(GUESSES))("the commands for %s", ([, [files, commands]]) => {
    const none = { install: null, install_inputs: null, setup: null, check: null };
    expect(guess(files)).toEqual({ ...none, ...commands });
  });

  test("the other files that an install reads", () => {
    const { install_inputs } = guess({
      ...BERRY,
      "package.json": json({ dependencies: { own: "file:./own/" } }),
      "own/index.js": "",
      ".yarnrc.yml": 'yarnPath: "./tools/yarn.cjs"\nplugins:\n  - path: tools/plugin.cjs\n',
      "tools/yarn.cjs": "",
      "tools/plugin.cjs": "",
    });
    expect(install_inputs).toEqual([
      ...USUAL_INSTALL_INPUTS,
      "own",
      "tools/yarn.cjs",
      "tools/plugin.cjs",
    ]);
  });
});

describe("the guessed commands", () => {
  /** Runs the install among its inputs alone, and the rest with the source. Gives the check's output. */
  function runGuess(files: Files): string {
    const sandbox = createSandbox();
    const commands = guess(files);
    const isInput = picomatch(installOf(commands)?.inputs ?? [], { dot: true });
    const run = (paths: string[], command: string | null) => {
      for (const path of paths) sandbox.write(join("shop", path), files[path]);
      return sandbox.sh(`export npm_config_offline=true; ${command ?? ""}`, sandbox.folder("shop"));
    };
    const paths = Object.keys(files);
    run(
      paths.filter((path) => isInput(path)),
      commands.install,
    );
    run(paths, commands.setup);
    return run([], commands.check);
  }

  test("prepare a monorepo whose first package needs its last", () => {
    const scripts = { prepare: "node make.js" };
    const output = runGuess({
      "package.json": json({ workspaces: ["p/*"] }),
      "p/app/package.json": json({
        name: "app",
        dependencies: { lib: "*" },
        scripts: { ...scripts, test: "cat made.txt" },
      }),
      "p/app/make.js": 'require("fs").writeFileSync("made.txt", `${require("lib")} in the app`)',
      "p/lib/package.json": json({ name: "lib", version: "1.0.0", main: "made.js", scripts }),
      "p/lib/make.js": `require("fs").writeFileSync("made.js", "module.exports = 'the library'")`,
    });
    expect(output).toContain("the library in the app");
  });

  test.runIf(findProgram("cmake"))("run CMake's tests that are off by default", () => {
    const script = [
      "cmake_minimum_required(VERSION 3.20)",
      "project(shop NONE)",
      "if(ENABLE_TESTS)",
      "  enable_testing()",
      "  add_test(NAME passes COMMAND true)",
      "endif()",
    ];
    expect(runGuess({ "CMakeLists.txt": script.join("\n") })).toContain("100% tests passed");
  });

  test("install the dependencies that a Python project declares, as they are at the time", () => {
    const { install } = guess({
      "pyproject.toml": '[project]\ndependencies = ["a"]\noptional-dependencies.test = []',
    });
    expect(install).toMatch(
      /pytest && .*"dependencies".*\["optional-dependencies"\]\["test"\].* \| .* -r \/dev\/stdin$/,
    );
  });
});

describe("the user's settings reach a guessed command without their logins", () => {
  test("in lines", () => {
    const kept = "@auth0:registry=https://a.example/\n//a.example/:_authToken=${TOKEN}";
    const text = `${kept}\n//b.example/:_authToken=hunter2\n@b:registry=https://me:hunter2@b.example/`;
    expect(withoutSecrets(".npmrc", text)).toBe(`${kept}\n@b:registry=https://b.example/`);
  });

  test("in XML that stays whole", () => {
    const text = `<settings><!-- The token is below,
      and hunter2 was the old one. --><servers><server><id>hunter2</id></server></servers><url>https://me:hunter2@a.example/</url><db.password>
      hunter2
      </db.password><a.token><![CDATA[<hunter2>]]></a.token></settings>`;
    expect(withoutSecrets(".m2/settings.xml", text)).toBe(
      "<settings><url>https://a.example/</url></settings>",
    );
  });

  test("in TOML that stays whole", () => {
    const text = `
      cache-dir = "/elsewhere"
      env.A = "hunter2"
      [[index]]
      url = "https://me:hunter2@a.example/"
      [[index]]
      url = "https://b.example/"
      [registry]
      default = "b"
      credential-provider = [
        "hunter2",
      ]`;
    expect(parse(withoutSecrets("uv.toml", text))).toEqual({
      index: [{ url: "https://a.example/" }, { url: "https://b.example/" }],
      registry: { default: "b" },
    });
  });
});
