import picomatch from "picomatch";

const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|test[-_]?(d|data|utils?|helpers?|support|suite)|fixtures?|goldens?|snapshots?|__(tests?|mocks|snapshots|fixtures)__)\//i;
const TEST_NAME =
  /(^|\/)(test[-_.][^/]*|tests?\.\w+|conftest\.py|setup[-_.]?tests?\.\w+|test(util|helper)s?\.\w+)$|[._-](test|spec)s?(-d)?\.\w+$|\.(snap|golden|approved|expected)(\.\w+)?$/i;
const TEST_CLASS = /[a-z](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|swift|php)$/;
const TOOLING =
  /(^|\/)(scripts?|tools?|hack|\.?ci)\/|(^|\/|[-_])(check|test|verify|validate|run|ci|lint)s?([-_.]|$)/i;
const PROSE = /(^|\/)(README|CHANGELOG|LICENSE)[^/]*$/i;

const isRunnerSettings = picomatch(
  [
    "**/{vitest,vite,jest,ava,karma,playwright,cypress,web-test-runner}.{config,conf,workspace,projects,setup}*",
    "**/{.mocharc*,mocha.opts,.taprc,.nycrc*,.c8rc*,node.config.json,.rspec,phpunit.xml*}",
    "**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py,.coveragerc}",
    "**/{sitecustomize.py,usercustomize.py,*.pth}",
    "**/{.cargo/config,.cargo/config.toml,.config/nextest.toml,.mvn/*.config}",
  ],
  { dot: true },
);

/** By its name alone, it is a test or belongs to one. */
export function isTestPath(path: string): boolean {
  // A product may have a part that is called `snapshots` or `spec`.
  const isOwnCode =
    isInSource(path) && isCode(path) && !/(^|\/)(tests?|__\w+__|test[-_]?\w+)\//.test(path);
  return (
    ((TEST_FOLDER.test(path) && !isOwnCode) || TEST_NAME.test(path) || TEST_CLASS.test(path)) &&
    !PROSE.test(path)
  );
}

export function isTooling(path: string): boolean {
  return TOOLING.test(path);
}

export function isInSource(path: string): boolean {
  const [top = ""] = /(?<=^|\/)(src|lib|tests?|specs?|scripts?|tools?)(?=\/)/.exec(path) ?? [];
  return top === "src" || top === "lib";
}

export function isSettingsPath(path: string): boolean {
  return isRunnerSettings(path);
}

export function isCode(path: string): boolean {
  return /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|swift|[ch](pp|xx)?|cc|cs|php|exs?|lua|dart|(ba)?sh|pl|vue|svelte)$/.test(
    path,
  );
}
