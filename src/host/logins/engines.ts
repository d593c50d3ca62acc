import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse, stringify, TomlError } from "smol-toml";
import { parseFields, without } from "../disk/fields.ts";
import { readText } from "../disk/files.ts";
import { readAgentsFile } from "../disk/inside.ts";
import { expandHome } from "../environment/surroundings.ts";
import type { Variables } from "../environment/variables.ts";
import type { Login } from "./share.ts";

/** The user's folder for an engine, and the one that takes its place for one conversation. */
export interface Folders {
  readonly user: string;
  readonly own: string;
  /** The engine's variable names the user's. */
  readonly isMoved: boolean;
  readonly keepsServers: boolean;
}

/** How an engine keeps its login and settings. */
export interface EngineFiles {
  readonly variable: string;
  readonly usualFolder: string;
  /** Names in its folder that hold instructions, skills and the like. History is none of them. */
  readonly shown: RegExp;
  /** Such files outside its folder. */
  shownElsewhere(folders: Folders): string[];
  /** Files that the engine may write to, and so gets copies of. */
  copies(folders: Folders): Record<string, string | undefined>;
  login(folders: Folders): Login;
  /** The model's provider. `settings` is the text of its copies. */
  hosts(variables: Variables, settings: string): string[];
}

const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: ["bedrock*.*.amazonaws.com", "{sts,oidc,portal.sso}.*.amazonaws.com"],
  CLAUDE_CODE_USE_VERTEX: ["*aiplatform.googleapis.com", "oauth2.googleapis.com"],
  CLAUDE_CODE_USE_FOUNDRY: ["*.services.ai.azure.com", "login.microsoftonline.com"],
};

const claude: EngineFiles = {
  variable: "CLAUDE_CONFIG_DIR",
  usualFolder: ".claude",
  shown:
    /^(rules|agents|commands|skills|plugins|hooks|scripts|output-styles)$|\.(md|sh|py|[cm]?[jt]s)$/,
  shownElsewhere: ({ user }) => [
    join(homedir(), ".agents"),
    ...listImports(join(user, "CLAUDE.md")),
  ],
  copies({ user, own, isMoved, keepsServers }) {
    const account = parseFields(readText(join(isMoved ? user : homedir(), ".claude.json"))) ?? {};
    // What the user did in other folders stays private. What was answered in this one is kept.
    const { projects } = parseFields(readAgentsFile(join(own, ".claude.json"))) ?? {};
    return {
      "settings.json": readText(join(user, "settings.json")),
      ".claude.json": JSON.stringify({
        ...without(account, keepsServers ? [] : ["mcpServers"]),
        projects,
      }),
    };
  },
  login({ user, own, isMoved, keepsServers }) {
    const suffix = isMoved ? `-${createHash("sha256").update(user).digest("hex").slice(0, 8)}` : "";
    const keychain = {
      service: `Claude Code-credentials${suffix}`,
      account: process.env.USER ?? "",
    };
    return {
      file: join(user, ".credentials.json"),
      keychain: process.platform === "darwin" ? keychain : undefined,
      copy: join(own, ".credentials.json"),
      renewed: ["claudeAiOauth"],
      withheld: keepsServers ? [] : ["mcpOAuth"],
    };
  },
  hosts: (variables, settings) => [
    "{api,console}.anthropic.com",
    "platform.claude.com",
    "claude.ai",
    ...Object.entries(CLOUDS).flatMap(([flag, hosts]) =>
      variables[flag] || settings.includes(flag) ? hosts : [],
    ),
  ],
};

const codex: EngineFiles = {
  variable: "CODEX_HOME",
  usualFolder: ".codex",
  shown: /^(prompts|rules|agents|hooks|hooks\.json|\.env)$|\.(md|sh|py|config\.toml)$/,
  shownElsewhere: () => [join(homedir(), ".agents")],
  copies({ user, keepsServers }) {
    const config = readText(join(user, "config.toml"));
    return { "config.toml": config && !keepsServers ? withoutServers(config) : config };
  },
  login: ({ user, own }) => ({
    file: join(user, "auth.json"),
    copy: join(own, "auth.json"),
    renewed: ["tokens", "last_refresh"],
    withheld: [],
  }),
  hosts: () => ["api.openai.com", "auth.openai.com", "chatgpt.com"],
};

export const ENGINE_FILES = { claude, codex };

/** A server's entry may hold its key. A file that Codex would refuse is left for it to complain of. */
function withoutServers(config: string): string {
  try {
    return stringify(without(parse(config), ["mcp_servers"]));
  } catch (error) {
    if (error instanceof TomlError) return config;
    throw error;
  }
}

/** The files that an instruction file takes in with `@path`, and those that they take in. */
function listImports(file: string, depth: number = 5): string[] {
  const named = [...(readText(file) ?? "").matchAll(/(?<=^|\s)@(\S+\.(?:md|txt))/g)];
  return named
    .map(([, path = ""]) =>
      path.startsWith("~") ? expandHome(path) : resolve(dirname(file), path),
    )
    .flatMap((path) => [path, ...(depth > 1 ? listImports(path, depth - 1) : [])]);
}
