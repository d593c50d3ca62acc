import { duration, fetchCommand, relativeTime } from "../../client/format.ts";
import type { Output, Receipt, Revision, TaskDetails } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { plural, short } from "../../contract/words.ts";
import { fields, indent, lines, paragraphs, section, table } from "../terminal/layout.ts";
import { bold, cyan, dim, green, MARK, red } from "../terminal/style.ts";
import { gateRow, gateTable, holdLines, stateLabel } from "./task.ts";

const SHOWN_FILES = 20;
const SHOWN_LOG_LINES = 20;
const SHOWN_PROMPT_CHARS = 2_000;

function facts({ task, scope, needs }: TaskDetails): string {
  const { input_tokens, output_tokens } = task.usage;
  return fields([
    ["Issue", task.issue && `${task.issue.reference}  ${dim(task.issue.url)}`],
    ["Asked by", task.requested_by],
    ["Project", task.project],
    ["Branch", `${task.branch} → ${task.base ?? "its project's base"}`],
    ["Pull request", task.pull?.url],
    ["Machine", task.machine],
    ["Priority", task.priority !== "normal" && task.priority],
    ["Merge", task.armed && task.ended_at === null && "by itself, once every gate passes"],
    ["Scope", scope.join(", ")],
    ["Needs", needs.map(({ name, state }) => `${name} (${state})`).join(", ")],
    ["Status", task.status_line],
    ["Ended", task.end_reason],
    [
      "Cost",
      input_tokens > 0 && `${describeCost(task.usage)},  ${input_tokens + output_tokens} tokens`,
    ],
    ["Created", relativeTime(task.created_at)],
  ]);
}

export function findingLines(findings: Revision["findings"]): string {
  const place = ({ file, line }: Revision["findings"][number]) =>
    file ? `${dim(line ? `${file}:${line}` : file)} ` : "";
  return findings
    .map((each) => indent(`${each.blocking ? MARK.bad : MARK.off} ${place(each)}${each.message}`))
    .join("\n");
}

function newestRevision(revision: Revision): string {
  const { files, gates, check_log } = revision;
  const size = `${green(`+${revision.lines_added}`)} ${red(`-${revision.lines_removed}`)}`;
  const isRed = gates.some(({ gate, verdict }) => gate === "ci" && verdict === "fail");
  const log = check_log?.trimEnd().split("\n").slice(-SHOWN_LOG_LINES).join("\n");
  return paragraphs(
    section(`Gates on ${short(revision.sha)}`, gateTable(gates)),
    section("Check log", isRed && log && dim(indent(log))),
    section("Findings", findingLines(revision.findings)),
    lines(
      `${bold("Changes")}  ${plural(files.length, "file")}, ${size}`,
      table(files.slice(0, SHOWN_FILES).map(({ status, path }) => [dim(status), path])),
      files.length > SHOWN_FILES && indent(dim(`… ${files.length - SHOWN_FILES} more`)),
    ),
  );
}

function receiptFields(receipt: Receipt): string {
  const approvals = receipt.approvals.map(
    ({ by, waived }) => by + (waived.length > 0 ? ` (waived ${waived.join(", ")})` : ""),
  );
  return fields([
    ["Merged", `${short(receipt.merged_sha)}, ${relativeTime(receipt.merged_at)}`],
    ["Head", short(receipt.head)],
    ["Candidate", `${short(receipt.candidate)}, built on ${short(receipt.base_sha)}`],
    ["Checks", receipt.checks.join("\n") || "none"],
    [
      "Tests",
      receipt.gates.find(({ gate, verdict }) => gate === "proof" && verdict === "pass")?.reason,
    ],
    ["Review", receipt.review ? receipt.review.models.join(", ") || "passed" : "none"],
    ["Approved by", approvals.join(", ")],
    ["Armed by", receipt.armed_by],
    ["Train", receipt.train.length > 0 && `with ${plural(receipt.train.length, "other task")}`],
    ["Written by", receipt.models.join(", ")],
    ["Cost", describeCost(receipt.usage) ?? "unknown"],
  ]);
}

function keptWork(work: TaskDetails["kept"][number]): string {
  const where = work.machine ? ` on ${work.machine}` : "";
  // The command is never wrapped, so that it can be pasted.
  return lines(
    indent(`${work.reason} To get it, run this in your checkout${where}:`),
    `    ${cyan(fetchCommand(work))}`,
  );
}

export function checklist({ items }: Pick<Output<"list_items">, "items">): string {
  const marks = { done: MARK.good, in_progress: MARK.active, pending: MARK.waiting };
  return table(items.map(({ id, status, title }) => [dim(id), `${marks[status]} ${title}`]));
}

export function taskDetails(details: TaskDetails & Output<"list_items">): string {
  const { task, prompt, revisions, launches, receipt } = details;
  const [newest, ...earlier] = revisions;
  const brief =
    prompt.slice(0, SHOWN_PROMPT_CHARS) + (prompt.length > SHOWN_PROMPT_CHARS ? "…" : "");
  const launchRows = launches.map((launch) => [
    launch.role,
    launch.model,
    dim(duration((launch.ended_at ?? Date.now()) - launch.started_at)),
    launch.error ? red(launch.error) : dim(launch.outcome ?? "running"),
  ]);
  return paragraphs(
    lines(`${bold(task.name)}  ${stateLabel(task)}  ${dim(task.id)}`, holdLines(task.holds)),
    facts(details),
    section("Prompt", indent(brief.trimEnd())),
    section("Checklist", checklist(details)),
    newest && newestRevision(newest),
    section(
      "Earlier commits",
      table(earlier.map(({ sha, gates }) => [short(sha), gateRow(gates)])),
    ),
    section("Work set aside", lines(...details.kept.map(keptWork))),
    section("Launches", table(launchRows)),
    section("Receipt", receipt && receiptFields(receipt)),
  );
}
