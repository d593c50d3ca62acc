import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { WORKSPACE_MIGRATIONS } from "../migrations/index.ts";
import { LIMITS } from "../src/contract/limits.ts";
import { Refusal } from "../src/contract/refusal.ts";
import { checkLedger, MigrationError } from "../src/storage/migrate.ts";
import { openStage, replaceTables, type Stage, type TablePage } from "../src/storage/snapshot.ts";
import type { Restored } from "../src/workspace/index.ts";
import { checksumLine, FORMAT, type Header, type Shell, type TranscriptPage } from "./backup.ts";
import { type Environment, transcriptStub } from "./environment.ts";
import { randomText } from "./ports.ts";
import { objectRefusal } from "./storage-failure.ts";
import type { Transfer } from "./transfers.ts";

function damaged(why: string): Refusal {
  return new Refusal(
    "import_damaged",
    `This is not a whole Sluice backup. ${why} Nothing was changed.`,
  );
}

/**
 * Stores the file's lines, and gives the header once the checksum has vouched for all of them.
 * Each `yield` waits for the next part, and an empty part ends the file.
 */
function* receive(stage: Stage, firstPart: Uint8Array): Generator<void, Header, Uint8Array> {
  const decoder = new TextDecoder();
  const checksum = sha256.create();
  let [first, last, open] = ["", "", ""];

  function take(line: string): void {
    if (line.trim() === "") return;
    if (last !== "") checksum.update(utf8ToBytes(`${last}\n`));
    if (last !== "" && last !== first) stage.add(last);
    last = line.trim();
    first ||= last;
  }

  for (let part = firstPart; part.length > 0; part = yield) {
    const lines = (open + decoder.decode(part, { stream: true })).split("\n");
    open = lines.pop() ?? "";
    if (open.length > LIMITS.backup_line_chars)
      throw damaged("A line is longer than the limit backup_line_chars.");
    for (const line of lines) take(line);
  }
  take(open);
  if (!first.startsWith(`{"format":"${FORMAT}"`))
    throw damaged("It does not begin with the header of one that this version can read.");
  if (last !== checksumLine(checksum.digest()))
    throw damaged("Its checksum is missing or wrong: it was cut short or edited.");
  return JSON.parse(first);
}

function* tablePages(stage: Stage): Generator<TablePage> {
  for (const line of stage.lines()) {
    const page: TablePage | TranscriptPage = JSON.parse(line);
    if ("table" in page) yield page;
  }
}

function* tableValues(stage: Stage): Generator<unknown> {
  for (const { rows } of tablePages(stage)) yield* rows.flat();
}

/** As many pages at a time as one request may write, and as fit in memory. */
function* transcriptBatches(stage: Stage): Generator<TranscriptPage[]> {
  let batch: TranscriptPage[] = [];
  let chars = 0;
  for (const line of stage.lines()) {
    const page: TablePage | TranscriptPage = JSON.parse(line);
    if (!("items" in page)) continue;
    batch.push(page);
    chars += line.length;
    if (batch.length < LIMITS.transcripts_per_request && chars < LIMITS.backup_part_bytes) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/**
 * All or nothing. Transcripts go first: until the tables name them, nothing can reach them, and
 * they are listed to be erased. Each `yield` ends a request.
 */
async function* restoreSteps(
  { env, sql, core, erasures }: Shell,
  stage: Stage,
  firstPart: Uint8Array,
): AsyncGenerator<void, Restored, Uint8Array> {
  const header = yield* receive(stage, firstPart);
  const keepMs = core.prepareRestore();
  checkLedger(header.ledger, WORKSPACE_MIGRATIONS);

  // A deleted workspace of this name may have held the very transcripts that are coming.
  yield* erasures.eraseAll();
  for (const batch of transcriptBatches(stage)) {
    erasures.add(core.name, [...new Set(batch.map(({ session }) => session))]);
    for (const { session, items } of batch)
      await transcriptStub(env, core.name, session).write(items, keepMs);
    yield;
  }
  return core.restore(header.workspace, () => {
    replaceTables(sql, WORKSPACE_MIGRATIONS, header.ledger, tablePages(stage));
    erasures.forget(tableValues(stage));
  });
}

function refusalOf(error: unknown, env: Environment): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof MigrationError) return new Refusal("import_damaged", error.message);
  return objectRefusal(error, env) ?? damaged(String(error));
}

export function beginRestore(shell: Shell, onRestored: () => Promise<void>): Transfer {
  shell.core.prepareRestore();
  const stage = openStage(shell.sql, randomText(12));
  let steps: AsyncGenerator<void, Restored, Uint8Array> | undefined;
  return {
    async step(body) {
      steps ??= restoreSteps(shell, stage, body);
      const { done, value } = await steps.next(body).catch((error: unknown) => {
        throw refusalOf(error, shell.env);
      });
      if (!done) return { answer: "", isLast: false };
      await onRestored();
      return { answer: JSON.stringify(value), isLast: true };
    },
    end: () => stage.drop(),
  };
}
