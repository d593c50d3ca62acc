import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { NO_USAGE } from "../../contract/cost.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { connectRpc } from "../drivers/rpc.ts";
import { openEnvironment } from "../environment/environment.ts";
import { describeHiddenPaths, findHiddenPaths } from "../environment/hidden-paths.ts";
import { privateFiles } from "../environment/provisions.ts";
import { NO_SANDBOX } from "../environment/sandbox.ts";
import { profileVariables, type Variables } from "../environment/variables.ts";
import { NO_USER_GIT } from "../git/user-git.ts";
import { type HostProfile, isRunnable } from "../home/config.ts";
import type { JobContext } from "../jobs/context.ts";
import { type AgentEnclosure, encloseAgent } from "../logins/agent-needs.ts";
import { shareLogin } from "../logins/share.ts";
import { afterAwake } from "../machine/awake-time.ts";
import { describeMissingPrice, loadPricer } from "../prices/index.ts";
import { exitOf, ignoreClosedPipe, run } from "../processes/run.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";
export const PROBE_MS = 20 * SECOND_MS;

/** `newest` is the latest of the options that Sluice relies on, as the program's help shows it. */
const ENGINES = {
  claude: {
    help: "--help",
    newest: "--system-prompt-snapshot",
    update: "claude update",
    status: "auth status",
    login: "claude auth login",
    keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  },
  codex: {
    help: "app-server --help",
    newest: "generate-ts",
    update: "npm install -g @openai/codex",
    status: "login status",
    login: "codex login",
    keys: ["OPENAI_API_KEY"],
  },
};

/** How Claude Code is pointed at a cloud provider. Of each list in `needs`, one variable is enough. */
const PROVIDERS = [
  {
    name: "Bedrock",
    flag: "CLAUDE_CODE_USE_BEDROCK",
    needs: [["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"]],
    also: "AWS_",
  },
  {
    name: "Vertex AI",
    flag: "CLAUDE_CODE_USE_VERTEX",
    needs: [["CLOUD_ML_REGION"], ["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"]],
    also: "GOOGLE_",
  },
  {
    name: "Foundry",
    flag: "CLAUDE_CODE_USE_FOUNDRY",
    needs: [["ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"]],
    also: "ANTHROPIC_FOUNDRY_",
  },
];

/** Whether a profile's program is there, new enough, logged in, and has a price. */
export async function examineProfile(
  context: JobContext,
  profile: HostProfile,
): Promise<Finding[]> {
  const folder = join(context.paths.scratch, `doctor-${randomUUID()}`);
  // Without a sandbox that works, which is reported, the rest is still worth knowing.
  const host = context.sandbox.problem === null ? context : { ...context, sandbox: NO_SANDBOX };
  const environment = openEnvironment(host, { folder, user: NO_USER_GIT });
  const conversation = join(privateFiles(context.paths, environment.name).root, "conversation");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const agent = encloseAgent(host, environment, profile, { folder: conversation });
  const findings: Finding[] = [];
  const subject = `profile ${profile.name}`;
  const unshares = agent.logins.map((login) =>
    shareLogin(login, (error) => findings.push(problem(subject, messageOf(error), null))),
  );
  try {
    const hidden = agent.view ? findHiddenPaths(host, agent.view, profile.command ?? "") : [];
    const { detail, fix } = describeHiddenPaths(host, hidden);
    findings.push(...(await examineAgent(context, profile, { ...agent, folder })));
    return hidden.length === 0 ? findings : [...findings, warning(subject, detail, fix)];
  } finally {
    for (const unshare of unshares) unshare();
    await environment.dispose();
  }
}

type Enclosed = AgentEnclosure & { readonly folder: string };

async function examineAgent(
  context: JobContext,
  profile: HostProfile,
  agent: Enclosed,
): Promise<Finding[]> {
  const { paths } = context;
  const subject = `profile ${profile.name}`;
  const { engine, command = engine } = profile;
  if (engine === "command" || engine === "acp") return [ok(subject, `${engine}: ${command}`)];
  if (!isRunnable(profile))
    return [problem(subject, `${engine} is not on the PATH.`, 'Install it, or give a "command".')];

  const { help, newest, update, status, login, keys } = ENGINES[engine];
  const own = profileVariables(profile);
  const options = { cwd: agent.folder, env: agent.variables, timeoutMs: PROBE_MS };
  const ask = (args: string) => run([...agent.wrapper, "sh", "-c", `${command} ${args}`], options);
  const [usage, version, signedIn] = await Promise.all([ask(help), ask("--version"), ask(status)]);
  const name = `${engine} ${/\d+\.\d+\S*/.exec(version.stdout)?.[0] ?? "of unknown version"}`;
  if (!usage.stdout.includes(newest))
    return [problem(subject, `${name} is too old: it lacks ${newest}.`, `Run \`${update}\`.`)];

  const where = `the profile's "env" in ${paths.config}`;
  const provider = engine === "claude" ? examineProvider(subject, own, where) : undefined;
  if (provider) return [provider];
  const ownKey = Object.keys(own).find((each) => /(KEY|TOKEN)$/.test(each));
  if (signedIn.code !== 0 && ownKey === undefined) {
    const key = keys.find((each) => process.env[each]);
    return [
      problem(
        subject,
        `${name} is not logged in.`,
        `Run \`${login}\`${key ? `, or list ${key} in ${where}` : ""}.`,
      ),
    ];
  }
  const ready = ok(
    subject,
    signedIn.code === 0 ? `${name} is logged in.` : `${name} is given ${ownKey}.`,
  );
  return engine === "codex" ? [ready, ...(await examinePrice(context, profile, agent))] : [ready];
}

/** The host's variables reach an agent only if its profile lists them. */
function examineProvider(subject: string, own: Variables, where: string): Finding | undefined {
  const isOn = (value: string | undefined) => /^(1|true)$/i.test(value ?? "");
  const provider =
    PROVIDERS.find(({ flag }) => isOn(own[flag])) ??
    PROVIDERS.find(({ flag }) => isOn(process.env[flag]));
  if (!provider) return undefined;
  const { name, flag, needs, also } = provider;
  const atHand = Object.keys(process.env).filter(
    (each) => each === flag || each.startsWith(also) || needs.flat().includes(each),
  );
  const dropped = atHand.filter((each) => own[each] === undefined).sort();
  const absent = needs
    .filter((names) => !names.some((each) => own[each] ?? process.env[each]))
    .map(([first]) => first);
  const fixes = [
    absent.length > 0 && `Set ${absent.join(" and ")} where the host runs.`,
    `List ${[...dropped, ...absent].join(", ")} in ${where}.`,
  ];
  if (dropped.length + absent.length === 0) return ok(subject, `claude is set to use ${name}.`);
  const detail = `Claude Code is set to use ${name}, but the agent would not get ${[...dropped, ...absent].join(", ")}.`;
  return problem(subject, detail, fixes.filter(Boolean).join(" "));
}

async function examinePrice(
  { config }: JobContext,
  profile: HostProfile,
  agent: Enclosed,
): Promise<Finding[]> {
  const model = profile.model ?? (await askForDefaultModel(profile, agent));
  if (model === undefined || (await loadPricer(config.prices))(model, NO_USAGE)) return [];
  return [
    warning(
      `profile ${profile.name}`,
      "Its cost is unknown, so no cost bound can be set on it.",
      describeMissingPrice(model),
    ),
  ];
}

async function askForDefaultModel(
  { command = "codex" }: HostProfile,
  { wrapper, variables, folder }: Enclosed,
): Promise<string | undefined> {
  const [program, ...args] = [...wrapper, "sh", "-c", `exec ${command} app-server`];
  const child = spawn(program, args, { cwd: folder, env: variables });
  const deadline = afterAwake(PROBE_MS, () => child.kill());
  child.stdin.on("error", ignoreClosedPipe);
  child.stdout.setEncoding("utf8");
  const rpc = connectRpc(
    { child },
    { onNotification: () => undefined, onRequest: async () => undefined },
  );
  async function ask(): Promise<string | undefined> {
    await rpc.request("initialize", { clientInfo: { name: "sluice", version: "1" } });
    const { config } = await rpc.request<{ config: { model: string | null } }>("config/read", {});
    if (config.model) return config.model;
    const { data } = await rpc.request<{ data: { model: string; isDefault: boolean }[] }>(
      "model/list",
      {},
    );
    return data.find(({ isDefault }) => isDefault)?.model;
  }
  const exited = exitOf(child)
    .then(() => undefined)
    .finally(() => deadline.cancel());
  const model = await Promise.race([ask().catch(() => undefined), exited]);
  child.stdin.end();
  await exited;
  return model;
}
