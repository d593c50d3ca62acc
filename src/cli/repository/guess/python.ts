import { parse, TomlError } from "smol-toml";
import { shellWord } from "../../../contract/words.ts";
import { isRecord } from "../../json-file.ts";
import { type Commands, chain, NO_COMMANDS, type Tree } from "./guess.ts";

const MARKS = [
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "pytest.ini",
  "requirements.txt",
  "tox.ini",
];
const REQUIREMENTS =
  /^(((dev|tests?)[-_])?requirements([-_](dev|tests?|testing))?|requirements\/(base|dev|tests?)|tests?\/requirements)\.txt$/;
const FOR_TESTS = ["test", "tests", "testing", "dev"];
const NEW_ENVIRONMENT = "python3 -m venv .venv";
const PIP = ".venv/bin/pip install";

function readProject({ read }: Tree): Record<string, unknown> {
  try {
    return parse((read("pyproject.toml") ?? "").replace(/^\uFEFF/, ""));
  } catch (error) {
    if (error instanceof TomlError) return {};
    throw error;
  }
}

const tableOf = (value: unknown) => (isRecord(value) ? value : {});

function guessRunner({ paths, read }: Tree): string {
  const tests = paths.filter((path) => /(^|\/)(test[^/]*|[^/]*_test)\.py$/.test(path));
  const settings = [...MARKS, ...paths.filter((path) => REQUIREMENTS.test(path))]
    .map(read)
    .join("\n");
  const isPytest =
    settings.includes("pytest") ||
    paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path));
  const samples = tests.slice(0, 20).map((path) => read(path) ?? "");
  const isUnittest =
    samples.some((text) => text.includes("TestCase")) &&
    !samples.some((text) => /^(def test|import pytest)/m.test(text));
  if (isPytest || !isUnittest) return "pytest";
  const folder = ["tests", "test"].find(
    (name) =>
      tests.some((path) => path.startsWith(`${name}/`)) && !paths.includes(`${name}/__init__.py`),
  );
  return folder ? `unittest discover -s ${folder}` : "unittest";
}

const findForTests = (table: unknown) => FOR_TESTS.find((name) => name in tableOf(table));

function guessUv(tree: Tree, runner: string): Commands {
  const manifest = readProject(tree);
  const extra = findForTests(tableOf(manifest.project)["optional-dependencies"]);
  const group = findForTests(manifest["dependency-groups"]);
  // Unasked, uv installs no extra, and no group but `dev`.
  const flags = [
    "--frozen",
    extra && `--extra ${extra}`,
    group && group !== "dev" && `--group ${group}`,
  ]
    .filter(Boolean)
    .join(" ");
  const lacksRunner = runner === "pytest" && !tree.read("uv.lock")?.includes('name = "pytest"');
  return {
    ...NO_COMMANDS,
    install: `uv sync ${flags} --no-install-workspace`,
    setup: `uv sync ${flags}`,
    check: `uv run ${flags}${lacksRunner ? " --with pytest" : ""} python -m ${runner}`,
  };
}

/**
 * Pip cannot list a project's dependencies without its source, so the command reads them itself.
 * Before Python 3.11 it finds none, and the setup installs them.
 */
function installDeclared(project: Record<string, unknown>, extra: string | undefined) {
  const declared = [project.dependencies, extra && tableOf(project["optional-dependencies"])[extra]]
    .filter(Array.isArray)
    .flat();
  const nameOf = (text: unknown) =>
    /^[\w.-]*/.exec(String(text))?.[0].toLowerCase().replace(/[_.]/g, "-");
  const needsSource = (each: unknown) =>
    nameOf(each) === nameOf(project.name) || /@\s*(file:|[.{$])/.test(String(each));
  if (declared.length === 0 || declared.some(needsSource)) return undefined;
  const ofExtra = extra ? `*p["optional-dependencies"]["${extra}"], ` : "";
  const script = `import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; print(*p.get("dependencies", []), ${ofExtra}sep="\\n")`;
  return `.venv/bin/python -c '${script}' | ${PIP} -r /dev/stdin`;
}

/** Other people's packages go into the install. The project's own needs its source, and goes into the setup. */
export function guessPython(tree: Tree): Commands | undefined {
  const has = (path: string) => tree.paths.includes(path);
  if (![...MARKS, "uv.lock", "poetry.lock"].some(has)) return undefined;
  const runner = guessRunner(tree);
  const test = `python -m ${runner}`;
  if (has("uv.lock")) return guessUv(tree, runner);
  // Poetry keeps an environment for each path, unless it finds one in the project.
  if (has("poetry.lock"))
    return {
      ...NO_COMMANDS,
      install: chain(NEW_ENVIRONMENT, "poetry install --no-root --no-directory"),
      setup: "poetry install",
      check: `poetry run ${test}`,
    };

  const manifest = readProject(tree);
  const project = tableOf(manifest.project);
  const extra = findForTests(project["optional-dependencies"]);
  const group = findForTests(manifest["dependency-groups"]);
  const files = tree.paths.filter((path) => REQUIREMENTS.test(path));
  // A requirement such as `-e .` is the project itself.
  const isOwn = (path: string) =>
    /^\s*(-e\s+|--editable[\s=]+)?\.(\W|$)/m.test(tree.read(path) ?? "");
  const isPackage = "project" in manifest || "build-system" in manifest || has("setup.py");
  const isBare =
    files.length === 0 &&
    !extra &&
    !group &&
    !/install_requires|^dependencies\s*=\s*\[\s*["'#]|poetry\.dependencies/m.test(
      MARKS.map(tree.read).join("\n"),
    );
  if (isBare && runner !== "pytest") {
    const source = tree.paths.some((path) => /^src\/.*\.py$/.test(path)) ? "PYTHONPATH=src " : "";
    return { ...NO_COMMANDS, check: `${source}python3 -m ${runner}` };
  }

  const from = (paths: readonly string[]) => paths.map((path) => `-r ${shellWord(path)}`);
  const wanted = [
    ...from(files.filter((path) => !isOwn(path))),
    ...(runner === "pytest" ? ["pytest"] : []),
  ];
  const own = [
    ...from(files.filter(isOwn)),
    ...(isPackage ? [`-e ${extra ? `'.[${extra}]'` : "."}`] : []),
  ];
  return {
    ...NO_COMMANDS,
    install: chain(
      NEW_ENVIRONMENT,
      group && `${PIP} 'pip>=25.1' && ${PIP} --group ${group}`,
      wanted.length > 0 && `${PIP} ${wanted.join(" ")}`,
      installDeclared(project, extra),
    ),
    setup: own.length > 0 ? `${PIP} ${own.join(" ")}` : null,
    check: `.venv/bin/${test}`,
  };
}
