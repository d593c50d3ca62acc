// The programs that the tests drive. Those that a machine lacks are installed under .tools/.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { ROOT } from "./root.js";
import { fail, step } from "./setup.js";

const TOOLS = join(ROOT, ".tools");
const BIN = join(TOOLS, "bin");
const HEADLESS_SHELL = "chromium-headless-shell";

const PROGRAMS = [
  { name: "gitea", conda: "gitea=1.25.5" },
  { name: "git-lfs", conda: "git-lfs", debian: "git-lfs" },
  { name: "tmux", conda: "tmux", debian: "tmux" },
  { name: "bwrap", conda: "bubblewrap", debian: "bubblewrap", platform: "linux" },
  { name: "chromium", find: findChromium, debian: HEADLESS_SHELL },
];

export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** On macOS a browser is an app bundle, which is not on the PATH. */
export function findChromium() {
  const bundles = ["/Applications", join(homedir(), "Applications")].flatMap((folder) =>
    ["Chromium", "Google Chrome"].map((app) => join(folder, `${app}.app/Contents/MacOS`, app)),
  );
  return (
    process.env.SLUICE_CHROMIUM ??
    findProgram("chromium", "chromium-browser", "google-chrome", HEADLESS_SHELL) ??
    bundles.find(existsSync)
  );
}

/** The headless shell has no windows or tabs to draw, and takes a fifth less CPU. */
export function findLightChromium() {
  return process.env.SLUICE_CHROMIUM ?? findProgram(HEADLESS_SHELL) ?? findChromium();
}

function installFromConda(name, spec) {
  const conda = findProgram("micromamba", "mamba", "conda");
  const prefix = join(TOOLS, name);
  const args = [
    "create",
    "-q",
    "-y",
    "-p",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    spec,
  ];
  if (!existsSync(join(prefix, "bin", name)) && conda) {
    step(`Installing ${spec} from conda-forge`, conda, args);
  }
  return [join(prefix, "bin", name)].find(existsSync);
}

/** Only as root, as in a container: a test run never asks for a password. */
function installFromDebian(packages) {
  if (packages.length === 0 || process.getuid?.() !== 0 || !findProgram("apt-get")) return;
  const options = {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    stdio: ["ignore", "ignore", 2],
  };
  const install = ["install", "-y", "-qq", "--no-install-recommends", ...packages];
  step("Reading Debian's package lists", "apt-get", ["update", "-qq"], options);
  step(`Installing ${packages.join(", ")}`, "apt-get", install, options);
}

/** Puts the test programs on this process's PATH. In CI a missing one is an error. */
export function provideTestPrograms() {
  mkdirSync(BIN, { recursive: true });
  process.env.PATH = `${process.env.PATH}${delimiter}${BIN}`;
  const wanted = PROGRAMS.filter(({ platform }) => !platform || platform === process.platform);
  const missing = () => wanted.filter(({ name, find = findProgram }) => !find(name));

  installFromDebian(missing().flatMap(({ debian }) => debian ?? []));
  for (const { name, conda } of missing()) {
    const program = conda && installFromConda(name, conda);
    if (program) symlinkSync(program, join(BIN, name));
  }

  const absent = missing().map(({ name }) => name);
  if (absent.length === 0) return;
  if (process.env.CI) fail(`CI needs ${absent.join(", ")}, which could not be installed.`);
  console.error(`Not found: ${absent.join(", ")}. The tests that need them are skipped.`);
}

function runsWrangler(node) {
  const version = spawnSync(node, ["-p", "process.versions.node"], { encoding: "utf8" }).stdout;
  const [major, minor] = version.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/** A Node that is new enough for wrangler and the Workers test pool. */
export function provideModernNode() {
  if (runsWrangler(process.execPath)) return process.execPath;
  return (
    installFromConda("node", "nodejs=24") ??
    fail(
      `This needs Node 22.19 or later, and this is ${process.version}. Install a newer Node, ` +
        "or put micromamba, mamba or conda on the PATH and one is made under .tools/.",
    )
  );
}
