import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { realPathOf } from "../disk/files.ts";
import { searchPath } from "../processes/find-program.ts";
import { withoutLogins } from "./without-secrets.ts";

/** Where version managers keep programs under the home. None of these holds a login. */
const FOLDERS = [
  ".bun/bin",
  ".cargo/bin",
  ".deno/bin",
  ".dotnet",
  ".linuxbrew",
  ".local/share/claude",
  ".local/share/fnm",
  ".local/share/pipx/venvs",
  ".local/pipx/venvs",
  ".local/share/pnpm/global",
  ".mix/archives",
  ".sdkman/candidates",
  ".volta/bin",
  ".volta/tools",
  "go/bin",
  "Library/Java/JavaVirtualMachines",
  "sdk",
  "/home/linuxbrew/.linuxbrew",
  "/run/current-system",
];

/** More of them, each with the variable that can move it. */
const MOVABLE: Record<string, string> = {
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
  NVM_DIR: ".nvm",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  RUSTUP_HOME: ".rustup",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  UV_TOOL_DIR: ".local/share/uv/tools",
};

/** Variables that name a folder or a file that a tool must read. */
const PATH_VARIABLE =
  /^((JAVA|M2|MAVEN|GRADLE|KOTLIN|ANDROID)_HOME|GOROOT|DOTNET_ROOT|ASDF_DIR|FNM_DIR|DEVELOPER_DIR|SDKROOT|HOMEBREW_(PREFIX|CELLAR|REPOSITORY)|PIP_(CERT|FIND_LINKS)|(NIX_)?SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH)|CARGO_HTTP_CAINFO)$/;

/** Variables that choose a version or a registry. */
const CHOICE_VARIABLE =
  /^(RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|(PYENV|RBENV|ASDF_\w+|MISE_\w+)_VERSION|SDKMAN_DIR|VOLTA_HOME|NVM_BIN|GO(TOOLCHAIN|FLAGS|PROXY|PRIVATE|SUMDB|NOSUMDB|NOPROXY)|CC|CXX|PKG_CONFIG_PATH|(npm_config|NPM_CONFIG|COREPACK_NPM)_(registry|REGISTRY)|COREPACK_(ENABLE_\w+|INTEGRITY_KEYS)|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX)$/;

/** Files under the home that choose the version for a project that names none. */
const VERSION_FILES = [
  ".tool-versions",
  ".pyenv/version",
  ".rbenv/version",
  ".rustup/settings.toml",
  ".config/mise/config.toml",
];
const RUNTIMES = "node npm pnpm yarn bun python3 uv poetry ruby go cargo java cc".split(" ");

/** A folder with one of these is an installation and nothing else. */
const INSTALLATION_MARKS = ["pyvenv.cfg", "conda-meta", "release", "VERSION", "include/node"];
/** What programs need beside their `bin`. The last two are Maven's, whose `conf` may hold passwords. */
const PARTS = ["bin", "include", "lib", "lib64", "libexec", "boot", "conf/logging"];

/** The host's variables for its toolchains, and those that only say where one usually is. */
export function toolchainVariables(): Record<string, string> {
  const given = Object.entries(process.env).flatMap(([name, value = ""]) => {
    const isKnown = name in MOVABLE || PATH_VARIABLE.test(name) || CHOICE_VARIABLE.test(name);
    return isKnown ? [[name, withoutLogins(value)] as const] : [];
  });
  const usual = Object.entries(MOVABLE)
    .map(([name, folder]) => [name, join(homedir(), folder)] as const)
    .filter(([, folder]) => existsSync(folder));
  return Object.fromEntries([...usual, ...given]);
}

/** What must be readable for the programs on the PATH to run. `isHidden` spares a look at the rest. */
export function findToolchains(isHidden: (path: string) => boolean): string[] {
  const named = Object.entries(toolchainVariables()).flatMap(([name, value]) =>
    (name in MOVABLE || PATH_VARIABLE.test(name)) && isAbsolute(value) ? value : [],
  );
  const onPath = searchPath().filter(existsSync);
  return [
    ...FOLDERS.map((folder) => resolve(homedir(), folder)),
    ...named,
    ...onPath.flatMap(withLibraries),
    ...onPath.filter(isHidden).flatMap(listLinkedPrograms).flatMap(installationOf),
  ].filter(existsSync);
}

/** What a program needs around it. A script among someone's own files needs only itself. */
export function installationOf(program: string): string[] {
  const real = realPathOf(program);
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (packages !== undefined) return [packages];
  return basename(dirname(real)) === "bin" ? withLibraries(dirname(real)) : [real];
}

/** The folder above a `bin` often holds a login too, as `~/.cargo` does. */
function withLibraries(folder: string): string[] {
  const prefix = dirname(folder);
  if (basename(folder) === ".bin") return [prefix];
  if (basename(folder) !== "bin") return [folder];
  const isInstallation =
    prefix !== homedir() && INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
  return isInstallation ? [prefix] : PARTS.map((name) => join(prefix, name));
}

function listLinkedPrograms(folder: string): string[] {
  if (!statSync(folder).isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(folder, name))
    .filter((path) => existsSync(path) && statSync(path).isFile());
}

/** Changes when a runtime is replaced, since compiled packages fit only the one that built them. */
export function stampToolchains(): unknown {
  const programs = RUNTIMES.flatMap(
    (name) =>
      searchPath()
        .map((folder) => join(folder, name))
        .find(existsSync) ?? [],
  );
  const files = [...programs, ...VERSION_FILES.map((file) => join(homedir(), file))];
  // A version manager rewrites its shims often, and they say nothing of the version.
  return files
    .filter((file) => !file.includes("/shims/") && existsSync(file))
    .map((file) => [realPathOf(file), statSync(file).mtimeMs]);
}
