import { duration } from "../../client/format.ts";
import type { Input, Project } from "../../client/index.ts";
import { USUAL_INSTALL_INPUTS } from "../../contract/install-inputs.ts";
import { SAMPLE_PROFILE } from "../../contract/sample.ts";
import { ProjectPolicy } from "../../contract/views/projects.ts";
import { plural } from "../../contract/words.ts";
import type { Trial } from "../../host/index.ts";
import {
  command,
  flag,
  list,
  off,
  oneOf,
  option,
  optional,
  text,
  type Values,
} from "../command.ts";
import { call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { type DetectedRepository, detectRepository } from "../repository/detect.ts";
import { detectForge, findGitLab } from "../repository/forge.ts";
import { findCheckout, isCheckoutAt } from "../repository/git.ts";
import { type Commands, NO_COMMANDS } from "../repository/guess/guess.ts";
import { cleanText } from "../terminal/clean.ts";
import { indent, lines, paragraphs } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { dim, MARK, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { projectView, pushNotice } from "../views/project.ts";
import { findThisMachine } from "./link.ts";
import { MODEL } from "./parameters.ts";

const SHOWN_LOG_LINES = 30;

type Plan = Input<"add_project"> & { base: string; checkout: string; copy: string[] };

async function findAgent(): Promise<string | undefined> {
  const { loadHostConfig } = await import("../../host/index.ts");
  return loadHostConfig(homePath()).profiles.find(({ name }) => name !== SAMPLE_PROFILE)?.name;
}

async function tryCommands(plan: Plan, warn: (text: string) => void): Promise<Trial> {
  const { base, install = null, setup = null, check = null } = plan;
  const { tryOnBase } = await import("../../host/index.ts");
  const commands = { install, setup, check };
  const interrupt = new AbortController();
  process.once("SIGINT", () => interrupt.abort());

  const trial = await tryOnBase({
    home: homePath(),
    ...plan,
    forge: null,
    ...commands,
    signal: interrupt.signal,
    onLeftovers: (paths) =>
      warn(
        `The check leaves files that git does not ignore, which an agent that runs it would commit: ${cleanText(paths.slice(0, 5).join(", "))}. Add them to .gitignore.`,
      ),
    onStep: (step) => say(dim(`Trying ${step} on a clean copy of ${base}: ${commands[step]}`)),
  });
  if (trial.passed) return trial;
  if (interrupt.signal.aborted) throw new UserError("Interrupted. Nothing was saved.");

  const ending = trial.timed_out ? "timed out" : "failed";
  const tail = cleanText(trial.log).trimEnd().split("\n").slice(-SHOWN_LOG_LINES).join("\n");
  throw new UserError(
    lines(
      `"${commands[trial.step]}" ${trial.changed.length > 0 ? "changed tracked files" : ending} on ${base}, so no task could merge.`,
      tail && indent(tail),
      trial.step === "install" &&
        /ENOENT|no such file|cannot find|does not exist/i.test(trial.log) &&
        "The install sees only manifests and lockfiles. Name more files with --install-input, or move what needs the source to --setup.",
      `Nothing was saved. Give another command with --${trial.step}, bring ignored files with --copy, ` +
        "or save it as it is with --no-trial.",
    ),
  );
}

/** Refuses what would stop every task, and gives what is only worth knowing. */
async function examineGit(plan: Plan): Promise<string[]> {
  const { examineRepository } = await import("../../host/index.ts");
  const findings = await examineRepository({ ...plan, home: homePath(), rehearses: true });
  const problems = findings.filter(({ state }) => state === "problem");
  if (problems.length > 0) {
    throw new UserError(
      lines(
        ...problems.map(({ detail, fix }) => cleanText(fix ? `${detail} ${fix}` : detail)),
        "Nothing was saved. To save it as it is, use --no-trial.",
      ),
    );
  }
  return findings.flatMap(({ state, detail, fix }) =>
    state === "warning" ? `${detail} ${fix}` : [],
  );
}

function advice(
  found: DetectedRepository,
  project: Project,
  hasAgent: boolean,
  warnings: readonly string[],
): string {
  const uncopied = found.envFiles.filter((path) => !project.copy.includes(path));
  const notes = [
    ...warnings,
    found.fixingScripts.length > 0 &&
      project.check === found.check &&
      `The check leaves out ${found.fixingScripts.join(", ")}, which would rewrite files. A check that does so never passes.`,
    project.check === null &&
      project.forge === null &&
      "No check was found, so each merge will ask you first. Set one with --check.",
    !hasAgent && 'No agent was found here. Install Claude Code or Codex; "sluice doctor" says how.',
    found.otherBranch && `You are on ${found.otherBranch}. To merge there instead, use --base.`,
    found.unpushedCommits > 0 &&
      `Your ${found.base} has commits that are not pushed. Agents will not see them.`,
    uncopied.length > 0 &&
      `Agents will not get ${uncopied.join(", ")}. To give them one, use --copy.`,
  ];
  return lines(...notes.map((note) => note && indent(`${MARK.warning} ${note}`)));
}

/** An empty option clears a command, and an absent one keeps what was there or was found. */
function chooseCommand(given: string | undefined, fallback: string | null): string | null {
  return given === undefined ? fallback : given.trim() || null;
}

const PARAMETERS = {
  folder: optional(text, "the repository (default: the current folder)"),
  name: option(text, "name", "the project's name (default: the folder's)"),
  base: option(text, "branch", "the branch to merge into"),
  remote: option(text, "name", "the remote where merges land (default: origin)"),
  local: flag("land in this checkout, and push nothing"),
  forge: option(
    oneOf("github", "gitlab", "gitea", "none"),
    "kind",
    "where pull requests are opened",
  ),
  forge_url: option(text, "url", "the forge's address, if the remote does not show it"),
  token_env: option(text, "name", "the host's variable that holds the forge's token"),
  method: option(
    oneOf("squash", "merge", "rebase"),
    "method",
    "how a task merges (default: squash)",
  ),
  install: option(text, "command", 'installs packages, once for each lockfile; "" for none'),
  install_input: list(text, "glob", "more files that the install reads"),
  setup: option(text, "command", 'prepares each fresh checkout; "" for none'),
  check: option(text, "command", 'must pass before a merge; "" for none'),
  reports: list(text, "glob", "JUnit files that the check writes"),
  copy: list(text, "glob", "ignored files to copy into each checkout"),
  env: list(text, "name", "the host's variables to pass to agents, setup and checks"),
  install_env: list(text, "name", "the host's variables to pass to the install alone"),
  network: list(text, "host", "the only hosts that commands may reach"),
  model: MODEL,
  auto: flag("merge every task that passes, without asking"),
  review: off("merge without an agent's review"),
  trial: off("do not try git, install, setup and check on the base first"),
};

type Options = Values<typeof PARAMETERS>;

function chooseInstall(options: Options, before: Commands) {
  const more = options.install_input ?? [];
  const inputs = [...new Set([...(before.install_inputs ?? USUAL_INSTALL_INPUTS), ...more])];
  return {
    install: chooseCommand(options.install, before.install),
    install_inputs: more.length > 0 ? inputs : before.install_inputs,
  };
}

/** A host finds any other address in the remote, and follows it when that changes. */
async function findPathOfGitLab(kind: string | undefined, repo: string) {
  const url = kind === "gitlab" ? await findGitLab(repo) : undefined;
  return url && new URL(url).pathname !== "/" ? url : undefined;
}

/** What is given wins over what the project has already, and that over what is found. */
async function choosePolicy(
  options: Options,
  found: DetectedRepository,
  earlier: Project | undefined,
) {
  const kind = options.forge ?? (earlier ? earlier.forge?.kind : await detectForge(found.repo));
  // A setup that is given takes the place of the whole guess, and likely installs by itself.
  const guessed =
    options.setup === undefined || options.install !== undefined ? found : NO_COMMANDS;
  const token_env = options.token_env ?? earlier?.forge?.token_env;
  const url =
    options.forge_url ?? earlier?.forge?.url ?? (await findPathOfGitLab(kind, found.repo));
  return {
    repo: found.repo,
    base: found.base,
    checkout: found.checkout,
    forge: kind && kind !== "none" ? { ...earlier?.forge, kind, url, token_env } : null,
    method: options.method ?? earlier?.method,
    ...chooseInstall(options, earlier ?? guessed),
    setup: chooseCommand(options.setup, (earlier ?? found).setup),
    check: chooseCommand(options.check, (earlier ?? found).check),
    copy: options.copy ?? earlier?.copy ?? [],
    reports: options.reports ?? earlier?.reports,
    env: options.env ?? earlier?.env,
    install_env: options.install_env ?? earlier?.install_env,
    network: options.network ?? earlier?.network,
    model: options.model,
    merge: options.auto && ("auto" as const),
    review: options.review ? undefined : false,
  };
}

async function examine({ folder = ".", ...options }: Options) {
  const { projects } = await call("list_projects", {});
  const root = findCheckout(folder);
  const earlier = projects.find(
    ({ checkout, repo }) => isCheckoutAt(root, checkout) || isCheckoutAt(root, repo),
  );
  const wasLocal =
    earlier !== undefined && isCheckoutAt(root, earlier.repo) && options.remote === undefined;
  const found = detectRepository(folder, {
    base: options.base ?? earlier?.base ?? undefined,
    remote: options.local || wasLocal ? false : options.remote,
  });
  if (earlier && options.name !== undefined && options.name !== earlier.name) {
    throw new UserError(
      `This repository is the project "${earlier.name}" already. To rename it, first run "sluice project remove ${earlier.name}".`,
    );
  }
  const name = earlier?.name ?? options.name ?? found.name;
  if (!earlier && projects.some((project) => project.name === name)) {
    throw new UserError(`Another project is called "${name}". Choose a name with --name.`);
  }
  return { name, found, earlier };
}

/** A slip in an option should not cost a whole trial. */
function requireValid({ env, install_env, network, install_inputs }: Partial<ProjectPolicy>): void {
  const [issue] =
    ProjectPolicy.partial().safeParse({ env, install_env, network, install_inputs }).error
      ?.issues ?? [];
  if (issue)
    throw new UserError(
      `--${String(issue.path[0]).replace("_", "-").replace("inputs", "input")} ${issue.message}.`,
    );
}

export const init = command({
  name: "init",
  summary: "Put Sluice on this repository, or change how it is set up",
  parameters: PARAMETERS,
  async run(options) {
    const { name, found, earlier } = await examine(options);
    const agent = await findAgent();
    const policy = await choosePolicy(options, found, earlier);
    requireValid(policy);
    const warnings = options.trial ? await examineGit({ name, ...policy }) : [];
    const hasCommands = [policy.install, policy.setup, policy.check].some((each) => each !== null);
    const trial =
      options.trial && hasCommands
        ? await tryCommands({ name, ...policy }, (text) => warnings.push(text))
        : null;

    if (trial?.tests?.problem)
      warnings.push(`${cleanText(trial.tests.problem)} Each merge will ask you first.`);

    const { project } = earlier
      ? await call("update_project", { project: earlier.id, ...policy })
      : await call("add_project", { name, machine: (await findThisMachine())?.id, ...policy });
    show({ project, trial }, () =>
      paragraphs(
        trial &&
          done(
            `${found.base} passes${trial.tests?.is_known ? ` ${plural(trial.tests.passed, "test")}` : ""}, in ${duration(trial.duration_ms)}.`,
          ),
        projectView({ project }, agent),
        pushNotice(project, found.remote),
        advice(found, project, agent !== undefined || project.model !== null, warnings),
        `Next: ${typed("run --watch", '"…"')}`,
      ),
    );
  },
});
