import { existsSync } from "node:fs";
import type { Finding } from "../../host/index.ts";
import { command, flag } from "../command.ts";
import { call, connect, presentable } from "../connection/client.ts";
import { messageOf } from "../errors.ts";
import { homePath } from "../paths.ts";
import { fields, lines, paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { cyan, dim, MARK } from "../terminal/style.ts";
import { done } from "../views/done.ts";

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

async function examineProjects(): Promise<Chapter[]> {
  const { examineRepository } = await import("../../host/index.ts");
  const { projects } = await call("list_projects", {});
  return Promise.all(
    projects.map(async ({ name, repo, base, forge, check, holds, protection }) => {
      const isElsewhere = repo.startsWith("/") && !existsSync(repo);
      const findings =
        base && !isElsewhere
          ? await examineRepository({ home: homePath(), repo, base, forge })
          : [];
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
      examineMachine(homePath()).catch((error: unknown) => [problem("host.json", error, null)]),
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

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

export const gc = command({
  name: "gc",
  summary: "Remove this machine's worktrees whose work is safe elsewhere",
  parameters: { dry_run: flag("only say what would go") },
  async run({ dry_run }) {
    const { collectGarbage } = await import("../../host/index.ts");
    show(
      presentable(await collectGarbage({ home: homePath(), dryRun: dry_run })),
      ({ removed, kept }) => {
        const freed = megabytes(removed.reduce((sum, { bytes }) => sum + bytes, 0));
        return paragraphs(
          section(
            dry_run ? "Would remove" : "Removed",
            table(removed.map(({ path, bytes }) => [path, dim(megabytes(bytes))])),
          ),
          section("Kept", table(kept.map(({ path, reason }) => [path, dim(reason)]))),
          done(
            removed.length === 0
              ? "Nothing to remove."
              : `${dry_run ? "That would free" : "Freed"} ${freed}.`,
          ),
        );
      },
    );
  },
});
