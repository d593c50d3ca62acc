import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { getSession } from "../../core/sessions/index.ts";
import { getTask } from "../../core/tasks/index.ts";
import {
  callerOf,
  checkLimit,
  handler,
  isPerson,
  notFound,
  OK,
  readSettings,
  type Tx,
} from "../../kernel/index.ts";
import { memoryTarget, type Scope, scopeIdsOf, scopeTarget, summarize } from "./scopes.ts";
import {
  applyDraft,
  countersOf,
  type Draft,
  findByKey,
  type Memory,
  memories,
  proposals,
  refuseFullScope,
  reviseScope,
  versionOf,
  writeJournal,
} from "./store.ts";

function authorship(tx: Tx): Pick<Draft, "actor" | "client_name" | "source"> {
  const { name, session } = callerOf(tx);
  if (isPerson(callerOf(tx))) return { actor: "human", client_name: null, source: null };
  if (session === undefined) return { actor: "external-mcp", client_name: name, source: null };
  return { actor: "internal-agent", client_name: null, source: session };
}

function decideSave(tx: Tx, { actor, source }: Draft, { level }: Scope): "applied" | "proposed" {
  if (actor === "human") return "applied";
  if (source !== null && getSession(tx, source).permission_mode === "plan") {
    throw new Refusal("memory_denied", "A read-only launch may not save a memory.");
  }
  const mode = readSettings(tx).memory_mode;
  if (mode === "manual") {
    throw new Refusal(
      "memory_denied",
      "Only the owner saves memories here. Put the fact in your reply instead.",
    );
  }
  // Every project's agents read the workspace's memory, and this one answers to a limited person.
  if (level === "workspace" && callerOf(tx).sight !== null) return "proposed";
  return mode === "automatic" || level === "task" ? "applied" : "proposed";
}

function refuseIfStale(
  tx: Tx,
  draft: Draft,
  earlier: Memory | undefined,
  seen: { generation: number; revision?: number },
): void {
  if (seen.generation !== countersOf(tx, draft.scope_id).generation) {
    throw new Refusal(
      "stale_revision",
      phrase`That is not this scope's generation: the owner may have cleared it. Call \`list_memory_scopes\` again.`,
    );
  }
  if ((seen.revision ?? 0) === (earlier?.revision ?? 0)) return;
  const message = earlier
    ? phrase`This key exists. Read ${earlier.id}, and give its current \`revision\` (${earlier.revision}) to replace it.`
    : phrase`This key has no entry now. Leave \`revision\` out to create one.`;
  throw new Refusal("stale_revision", message);
}

/** A newer proposal of one author for one key takes the older one's place. */
function propose(tx: Tx, draft: Draft, earlier: Memory | undefined): string {
  const proposed_by = callerOf(tx).name;
  proposals.remove(
    tx,
    "WHERE scope_id = ? AND key = ? AND proposed_by = ?",
    draft.scope_id,
    draft.key,
    proposed_by,
  );
  checkLimit("memory_proposals", proposals.count(tx, ""), "The owner must settle some.");
  writeJournal(tx, "proposed", draft);
  const replaces = earlier ? versionOf(earlier) : null;
  return proposals.insert(tx, {
    ...draft,
    id: tx.newId(),
    replaces,
    proposed_by,
    created_at: tx.now,
  }).id;
}

const save = handler(operations.saveMemory, {
  target: scopeTarget,
  run(tx, scope, { key, title, body, generation, revision }) {
    const draft = {
      scope_id: scope.id,
      key: redact(key),
      title: redact(title),
      body: redact(body),
      ...authorship(tx),
    };
    const outcome = decideSave(tx, draft, scope);
    const earlier = findByKey(tx, draft);
    refuseIfStale(tx, draft, earlier, { generation, revision });
    if (outcome === "proposed") return { outcome, id: propose(tx, draft, earlier), revision: null };
    const memory = applyDraft(tx, draft);
    return { outcome, id: memory.id, revision: memory.revision };
  },
});

const settle = handler(operations.settleMemoryProposal, {
  target(tx, { id }) {
    const proposal = proposals.get(tx, id);
    if (proposal) return { value: proposal };
    throw notFound(phrase`No such proposal waits. \`list_memory_proposals\` shows those that do.`);
  },
  run(tx, proposal, { approve }) {
    const current = findByKey(tx, proposal);
    if (approve && proposal.replaces !== (current ? versionOf(current) : null)) {
      throw new Refusal(
        "stale_revision",
        `The entry ${proposal.key} has changed since this was proposed. Reject it, and edit the entry.`,
      );
    }
    proposals.delete(tx, proposal);
    writeJournal(tx, approve ? "approved" : "rejected", proposal);
    if (approve) applyDraft(tx, proposal);
    return OK;
  },
});

const remove = handler(operations.deleteMemory, {
  target: memoryTarget,
  run(tx, memory) {
    memories.delete(tx, memory);
    reviseScope(tx, memory.scope_id);
    writeJournal(tx, "deleted", memory);
    return OK;
  },
});

function widerThan(tx: Tx, scope_id: string): string[] {
  if (scope_id === "workspace") return [];
  const [level, id = ""] = scope_id.split(":");
  return scopeIdsOf({ project: level === "task" ? getTask(tx, id).project : null });
}

const promote = handler(operations.promoteMemory, {
  target: memoryTarget,
  run(tx, before, { scope_id }) {
    const wider = widerThan(tx, before.scope_id);
    if (!wider.includes(scope_id)) {
      throw new Refusal(
        "invalid_input",
        `A memory moves only to a scope around its own: ${wider.join(" or ") || "there is none"}.`,
      );
    }
    if (findByKey(tx, { scope_id, key: before.key })) {
      throw new Refusal(
        "name_taken",
        `That scope has the key ${before.key} already. Edit or delete that entry first.`,
      );
    }
    refuseFullScope(tx, scope_id);
    const memory = memories.update(tx, before, {
      scope_id,
      revision: before.revision + 1,
      updated_at: tx.now,
    });
    for (const id of [before.scope_id, scope_id]) reviseScope(tx, id);
    writeJournal(tx, "promoted", memory);
    return { memory: summarize(tx, memory) };
  },
});

const clear = handler(operations.clearMemoryScope, {
  target: scopeTarget,
  run(tx, { id }) {
    proposals.remove(tx, "WHERE scope_id = ?", id);
    reviseScope(tx, id, { isCleared: true });
    writeJournal(tx, "cleared", { scope_id: id });
    return { deleted: memories.remove(tx, "WHERE scope_id = ?", id).length };
  },
});

export const writingHandlers = [save, settle, remove, promote, clear];
