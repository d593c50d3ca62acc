import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { readText } from "../disk/files.ts";
import { formatSettings } from "../git/config-text.ts";
import type { UserGit } from "../git/user-git.ts";
import { CACHE_FOLDER, linkCaches } from "./package-caches.ts";
import { toolchainVariables } from "./toolchains.ts";
import type { Variables } from "./variables.ts";
import { withoutSecrets } from "./without-secrets.ts";

/** The user's settings that say which registry to ask, or which version to run. */
const TOOL_SETTINGS = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".bunfig.toml",
  ".config/pip/pip.conf",
  ".pip/pip.conf",
  ".config/uv/uv.toml",
  ".cargo/config.toml",
  ".config/go/env",
  ".m2/settings.xml",
  ".m2/toolchains.xml",
  ".tool-versions",
  ".config/mise/config.toml",
];

/**
 * Makes the folder that a confined command takes for its home. Once code has run there, the host
 * writes nothing more into it, since any name in it may be a link.
 */
export function makePrivateHome(home: string, user: UserGit, caches: readonly string[]): void {
  if (existsSync(home)) return;
  const draft = `${home}.draft`;
  rmSync(draft, { recursive: true, force: true });
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(draft, path)), { recursive: true, mode: 0o700 });
    appendFileSync(join(draft, path), text);
  };
  write(".gitconfig", formatSettings(user.forHome));
  if (user.globalExcludes !== "") write(".config/git/ignore", user.globalExcludes);
  for (const path of TOOL_SETTINGS) {
    const text = readText(join(homedir(), path));
    if (text !== undefined) write(path, withoutSecrets(path, text));
  }
  // Left to itself, pnpm would start a store in the checkout, which is on another mount.
  write(".config/pnpm/rc", `store-dir=~/${CACHE_FOLDER}/pnpm-store\n`);
  linkCaches(draft, caches);
  renameSync(draft, home);
}

/** For the tools that would look past that home, or write to their own installation. */
export function homeVariables(home: string, temporary: string, folder: string): Variables {
  const moved = { CARGO_HOME: ".cargo", GOPATH: "go" };
  return {
    HOME: home,
    TMPDIR: temporary,
    XDG_CONFIG_HOME: join(home, ".config"),
    ...Object.fromEntries(
      Object.entries(moved).flatMap(([name, path]) =>
        name in process.env ? [[name, join(home, path)]] : [],
      ),
    ),
    // Java takes its home from the system's list of users.
    ...(!/\s/.test(home) && { MAVEN_OPTS: `-Duser.home=${home}` }),
    GRADLE_USER_HOME: join(home, ".gradle"),
    BUNDLE_PATH: join(home, CACHE_FOLDER, "bundle"),
    MISE_TRUSTED_CONFIG_PATHS: folder,
    // The version of pnpm or Python that a project names is fetched once, and must outlive the install.
    PNPM_HOME: join(home, CACHE_FOLDER, "pnpm-home"),
    UV_PYTHON_INSTALL_DIR:
      toolchainVariables().UV_PYTHON_INSTALL_DIR ?? join(home, CACHE_FOLDER, "uv-python"),
    pnpm_config_store_dir: join(home, CACHE_FOLDER, "pnpm-store"),
    // Neither belongs in a cache that is kept.
    npm_config_logs_dir: join(temporary, "npm-logs"),
    npm_config_update_notifier: "false",
  };
}
