import { DAY_MS } from "../../../contract/limits.ts";
import { projectTier } from "../../../contract/operations/projects.ts";
import * as operations from "../../../contract/operations/workspace.ts";
import {
  callerOf,
  changeSettings,
  defineModule,
  events,
  expireEvents,
  expireReplies,
  handler,
  logDecision,
  notes,
  OK,
  readSettings,
  reconciles,
  record,
  revokeToken,
  schedule,
  type Tx,
  tokens,
  wholeWorkspace,
  withheldFrom,
} from "../../kernel/index.ts";
import { type Ask, askAnswered, raiseAsk } from "../asks/index.ts";
import {
  getProject,
  listProjects,
  type Project,
  policyOf,
  requireProject,
  updateProject,
} from "../projects/index.ts";
import { invalid, requireTask } from "../tasks/index.ts";
import { tokenHandlers } from "./tokens.ts";

export { endGrant } from "./tokens.ts";

const whoami = handler(operations.whoami, {
  target: wholeWorkspace,
  run(tx) {
    const { role, name, session = null } = callerOf(tx);
    return {
      workspace: tx.ports.workspace,
      role,
      name,
      session,
      withheld: withheldFrom.of(tx, role),
    };
  },
});

const updateSettings = handler(operations.updateSettings, {
  target: wholeWorkspace,
  run(tx, _, changes) {
    changeSettings(tx, changes);
    const changed = Object.entries(changes).map(
      ([name, value]) => `${name} = ${JSON.stringify(value)}`,
    );
    if (changed.length > 0)
      record(tx, "settings_changed", `Settings changed: ${changed.join(", ")}.`);
    tx.touch("everything");
    return { settings: readSettings(tx) };
  },
});

const listEvents = handler(operations.listEvents, {
  target: wholeWorkspace,
  run(tx, _, { after, type, limit, ...input }) {
    const filters = { task: input.task && requireTask(tx, input.task).id, type };
    const given = Object.entries(filters).flatMap(([column, value]) =>
      value ? [{ column, value }] : [],
    );
    const where = given.map(({ column }) => `AND ${column} = ?`).join(" ");
    const clause = `WHERE id > ? ${where} ORDER BY id ${after === undefined ? "DESC" : ""} LIMIT ?`;
    const found = events.list(tx, clause, after ?? 0, ...given.map(({ value }) => value), limit);
    if (after === undefined) found.reverse();

    const newest = events.find(tx, "ORDER BY id DESC")?.id ?? 0;
    const oldest = events.find(tx, "ORDER BY id")?.id ?? 1;
    const isFull = after !== undefined && found.length === limit;
    const resync = after !== undefined && (after + 1 < oldest || after > newest);
    return { events: found, cursor: isFull ? (found.at(-1)?.id ?? newest) : newest, resync };
  },
});

const note = handler(operations.note, {
  target: wholeWorkspace,
  run(tx, _, { text }) {
    logDecision(tx, text);
    return OK;
  },
});

const listNotes = handler(operations.listNotes, {
  target: wholeWorkspace,
  run(tx, _, { lead = null, before = Number.MAX_SAFE_INTEGER, limit }) {
    const clause =
      "WHERE id < ?1 AND (?2 IS NULL OR coalesce(lead, 'tech') = ?2) ORDER BY id DESC LIMIT ?3";
    return { notes: notes.list(tx, clause, before, lead, limit) };
  },
});

function setTier(tx: Tx, project: Project, tier: "production" | "fast"): void {
  updateProject(tx, project, { policy: { ...project.policy, tier } });
  logDecision(tx, `${project.name} is now on the ${tier} tier.`);
  tx.touch("everything");
}

/** `fast` takes gates away, so a lead's word that the owner wants it is not enough. */
const handleProjectTier = handler(projectTier, {
  target: (tx, input) => ({
    value: input.project === undefined ? undefined : requireProject(tx, input.project),
  }),
  run(tx, project, { tier }) {
    if (tier !== undefined && !project) throw invalid("Setting a `tier` needs a `project`.");
    let ask: string | undefined;
    if (project && tier !== undefined && tier !== policyOf(project).tier) {
      const { role, session, launch } = callerOf(tx);
      if (tier === "production" || role === "owner") setTier(tx, project, tier);
      else {
        const title = `Put ${project.name} on the fast tier?`;
        const detail = "Its tasks would then merge by themselves, with no CI and no review.";
        ask = raiseAsk(tx, {
          key: `tier:${project.id}:${launch}`,
          kind: "decision",
          subject: project.id,
          session,
          title,
          detail,
        }).id;
      }
    }
    const shown = project ? [getProject(tx, project.id)] : listProjects(tx);
    return { tiers: shown.map((each) => ({ project: each.name, tier: policyOf(each).tier })), ask };
  },
});

function answerTierAsk(tx: Tx, { key, answer, subject }: Ask): void {
  if (key.startsWith("tier:") && answer === "approve" && subject !== null)
    setTier(tx, getProject(tx, subject), "fast");
}

function keepHouse(tx: Tx): void {
  expireReplies(tx);
  for (const { hash } of tokens.list(tx, "WHERE expires_at <= ?", tx.now)) revokeToken(tx, hash);
  const hasMore = expireEvents(tx, tx.now - readSettings(tx).event_retention_days * DAY_MS);
  schedule(tx, "housekeeping", "", hasMore ? tx.now : tx.now + DAY_MS);
}

export const administrationModule = defineModule({
  handlers: [
    whoami,
    updateSettings,
    listEvents,
    note,
    listNotes,
    handleProjectTier,
    ...tokenHandlers,
  ],
  extensions: [
    reconciles("housekeeping", keepHouse),
    reconciles("everything", (tx) => schedule(tx, "housekeeping", "", tx.now + DAY_MS)),
    askAnswered.add(answerTierAsk),
  ],
});
