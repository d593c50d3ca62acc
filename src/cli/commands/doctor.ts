import { existsSync } from "node:fs";
import type { Project } from "../../client/index.ts";
import { USUAL_INSTALL_INPUTS } from "../../contract/install-inputs.ts";
import { SAMPLE_PROFILE } from "../../contract/sample.ts";
import { messageOf, shellWord } from "../../contract/words.ts";
import type { Finding } from "../../host/index.ts";
import { command } from "../command.ts";
import { call, connect, presentable } from "../connection/client.ts";
import { homePath } from "../paths.ts";
import { readTree } from "../repository/detect.ts";
import { guessCommands } from "../repository/guess/index.ts";
import { fields, lines, paragraphs, section } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { cyan, MARK } from "../terminal/style.ts";

interface Chapter {
  readonly title: string;
  readonly findings: readonly Finding[];
}

const MARKS = { ok: MARK.good, warning: MARK.warning, problem: MARK.bad };

const fine = (subject: string, detail: string): Finding => ({
  subject,
  state: "ok",
  detail,
  fix: null,
});

const problem = (subject: string, error: unknown, fix: string | null): Finding => ({
  subject,
  state: "problem",
  detail: messageOf(error),
  fix,
});

/** The sample's script can do no real task, so it must not pass for an agent. */
function withoutSample(findings: readonly Finding[]): Finding[] {
  const real = findings.filter(({ subject }) => subject !== `profile ${SAMPLE_PROFILE}`);
  if (real.length === findings.length || real.some(({ subject }) => subject.startsWith("profile ")))
    return real;
  const fix = "Install Claude Code or Codex and log it in, or add a profile to host.json.";
  return [...real, problem("agents", "Only the sample's scripted agent was found.", fix)];
}

async function examineServer(): Promise<Finding[]> {
  const { workspace, role } = await call("whoami", {});
  const { machines } = await call("list_machines", {});
  const reachable = machines.filter(({ state }) => state === "reachable");
  const holds = reachable.flatMap((machine) =>
    [machine, ...machine.profiles].flatMap(({ name, holds }) =>
      holds.map(
        ({ reason }): Finding => ({ subject: name, state: "warning", detail: reason, fix: null }),
      ),
    ),
  );
  return [
    fine("server", `${connect().options.url}, workspace ${workspace}, as ${role}`),
    reachable.length > 0
      ? fine("hosts", reachable.map(({ name }) => name).join(", "))
      : problem(
          "hosts",
          "No machine is reachable, so nothing can run.",
          'Run "sluice host" on a linked machine.',
        ),
    ...holds,
  ];
}

const INSTALLING =
  /\b(npm (ci|i|install)|pnpm (i|install)|yarn( install|\s*($|&|;|--))|bun install|uv sync|poetry install|pip3? install|bundle install|go mod download)(?![\w-])/;

/** A setup that installs packages does so again in every checkout. */
function suggestInstall({ install, setup, checkout, base }: Project): Finding[] {
  if (install !== null || setup === null || !INSTALLING.test(setup)) return [];
  const guess =
    checkout && base && existsSync(checkout) ? guessCommands(readTree(checkout, base)) : undefined;
  if (guess?.install === null && guess.setup === setup) return [];
  // The steps that install nothing are the owner's own, and stay.
  const own = setup
    .split("&&")
    .map((step) => step.trim())
    .filter((step) => !INSTALLING.test(step));
  const rest = [...new Set([guess?.setup ?? [], own].flat())].join(" && ");
  const more = (guess?.install_inputs ?? []).filter((glob) => !USUAL_INSTALL_INPUTS.includes(glob));
  const words = guess?.install
    ? [
        "--install",
        guess.install,
        "--setup",
        rest,
        ...more.flatMap((glob) => ["--install-input", glob]),
      ].map(shellWord)
    : ["--install COMMAND --setup THE-REST"];
  const detail =
    "The setup installs packages in every checkout. As the install, that would run once for each lockfile.";
  return [{ subject: "install", state: "warning", detail, fix: `sluice init ${words.join(" ")}` }];
}

async function examineProjects(): Promise<Chapter[]> {
  const { examineRepository } = await import("../../host/index.ts");
  const { projects } = await call("list_projects", {});
  return Promise.all(
    projects.map(async (project) => {
      const { name, repo, base, forge, install, setup, check, holds, protection } = project;
      const isElsewhere = repo.startsWith("/") && !existsSync(repo);
      const commands = [install ?? [], setup ?? [], check ?? []].flat();
      const findings =
        base && !isElsewhere
          ? await examineRepository({ ...project, home: homePath(), base, commands })
          : [];
      findings.push(...suggestInstall(project));
      findings.push(fine("protection", protection));
      if (check === null && forge === null) {
        const detail = "There is no check, so each merge asks you first.";
        findings.push({
          subject: "check",
          state: "warning",
          detail,
          fix: "sluice init --check COMMAND",
        });
      }
      for (const { reason } of holds)
        findings.push({ subject: "hold", state: "warning", detail: reason, fix: null });
      return { title: `Project ${name}`, findings };
    }),
  );
}

function chapterView({ title, findings }: Chapter): string {
  return section(
    title,
    fields(
      findings.map(({ state, subject, detail, fix }) => [
        `${MARKS[state]} ${subject}`,
        lines(detail, state !== "ok" && fix && cyan(`Fix: ${fix}`)),
      ]),
    ),
  );
}

export const doctor = command({
  name: "doctor",
  summary: "Check git, the agents and their logins, the server and push rights",
  parameters: {},
  async run() {
    const { examineMachine } = await import("../../host/index.ts");
    const [machine, server] = await Promise.all([
      examineMachine(homePath())
        .then(withoutSample)
        .catch((error: unknown) => [problem("host.json", error, null)]),
      examineServer().catch((error: unknown) => [
        problem("server", error, 'Run "sluice up", or "sluice login URL".'),
      ]),
    ]);
    const chapters: Chapter[] = [
      { title: "This machine", findings: machine },
      { title: "Workspace", findings: server },
      ...(server[0]?.state === "ok" ? await examineProjects() : []),
    ];
    const ok = chapters.every(({ findings }) => findings.every(({ state }) => state !== "problem"));
    show(presentable({ ok, chapters }), (result) =>
      paragraphs(...result.chapters.map(chapterView)),
    );
    if (!ok) process.exitCode = 1;
  },
});
