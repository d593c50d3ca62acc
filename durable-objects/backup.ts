import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { WORKSPACE_MIGRATIONS } from "../migrations/index.ts";
import { LIMITS } from "../src/contract/limits.ts";
import { Refusal } from "../src/contract/refusal.ts";
import type { TranscriptItem } from "../src/contract/transcript.ts";
import {
  checkLedger,
  type LedgerEntry,
  MigrationError,
  readLedger,
} from "../src/storage/migrate.ts";
import {
  dumpTables,
  openStage,
  replaceTables,
  type Stage,
  type TablePage,
} from "../src/storage/snapshot.ts";
import type { Sql } from "../src/storage/sql.ts";
import type { Restored, WorkspaceCore } from "../src/workspace/index.ts";
import { type Environment, transcriptStub } from "./environment.ts";
import { randomText } from "./ports.ts";
import { objectRefusal } from "./storage-failure.ts";

// A backup is lines of JSON: a header, the tables, the transcripts, and a checksum of all of those.

interface Header {
  readonly format: typeof FORMAT;
  readonly workspace: string;
  readonly ledger: LedgerEntry[];
}
type Line = TablePage | { session: string; items: TranscriptItem[] };

const FORMAT = "sluice-backup-1";

/** Jobs belong to the hosts that held them, and stored replies to the calls that got them. */
const NOT_BACKED_UP = ["jobs", "replies"];
const ITEMS_PER_LINE = 200;

export interface Shell {
  readonly env: Environment;
  readonly sql: Sql;
  readonly core: WorkspaceCore;
}

async function* backupLines(
  { env, core }: Shell,
  stage: Stage,
  transcripts: { id: string; last_item: number }[],
): AsyncGenerator<string> {
  yield* stage.lines();
  for (const { id: session, last_item } of transcripts) {
    for (let from = 1; from <= last_item; from += ITEMS_PER_LINE) {
      const items = await transcriptStub(env, core.name, session).read(
        from,
        Math.min(last_item, from + ITEMS_PER_LINE - 1),
      );
      if (items.length > 0) yield JSON.stringify({ session, items });
    }
  }
}

/** The tables are copied in one synchronous step, so the backup is of one instant while work goes on. */
export function exportWorkspace(shell: Shell): Response {
  const { sql, core } = shell;
  const stage = openStage(sql, randomText(12));
  const header: Header = { format: FORMAT, workspace: core.name, ledger: readLedger(sql) };
  stage.add(JSON.stringify(header));
  for (const page of dumpTables(sql, NOT_BACKED_UP)) stage.add(JSON.stringify(page));

  const lines = backupLines(shell, stage, core.listTranscripts());
  const checksum = sha256.create();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await lines.next();
      const bytes = utf8ToBytes(
        `${done ? JSON.stringify({ sha256: bytesToHex(checksum.digest()) }) : value}\n`,
      );
      controller.enqueue(bytes);
      if (!done) return void checksum.update(bytes);
      stage.drop();
      controller.close();
    },
    cancel: () => stage.drop(),
  });
  return new Response(body, { headers: { "content-type": "application/x-ndjson" } });
}

function damaged(why: string): Refusal {
  return new Refusal(
    "import_damaged",
    `This is not a whole Sluice backup. ${why} Nothing was changed.`,
  );
}

async function* splitLines(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let open = "";
  for await (const chunk of body.values({ preventCancel: true })) {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [open + first, ...rest];
    open = lines.pop() ?? "";
    if (open.length > LIMITS.backup_line_chars)
      throw damaged("A line is longer than the limit backup_line_chars.");
    yield* lines;
  }
  yield open;
}

/** Stores the lines, and gives the header once the checksum has vouched for all of them. */
async function receive(stage: Stage, body: ReadableStream<Uint8Array>): Promise<Header> {
  const checksum = sha256.create();
  let [first, last] = ["", ""];
  for await (const line of splitLines(body)) {
    if (line.trim() === "") continue;
    if (last !== "") checksum.update(utf8ToBytes(`${last}\n`));
    if (last !== "" && last !== first) stage.add(last);
    last = line.trim();
    first ||= last;
  }
  if (!first.startsWith(`{"format":"${FORMAT}"`))
    throw damaged("It does not begin with the header of one that this version can read.");
  if (last !== JSON.stringify({ sha256: bytesToHex(checksum.digest()) }))
    throw damaged("Its checksum is missing or wrong: it was cut short or edited.");
  return JSON.parse(first);
}

function* parsed(stage: Stage): Generator<Line> {
  for (const line of stage.lines()) yield JSON.parse(line);
}

function* tablePages(stage: Stage): Generator<TablePage> {
  for (const line of parsed(stage)) if ("table" in line) yield line;
}

/** All or nothing. Transcripts go first: until the tables name them, nothing can reach them. */
export async function importWorkspace(
  { env, sql, core }: Shell,
  body: ReadableStream<Uint8Array>,
): Promise<Restored> {
  const stage = openStage(sql, randomText(12));
  try {
    const header = await receive(stage, body);
    const keepMs = core.prepareRestore();
    checkLedger(header.ledger, WORKSPACE_MIGRATIONS);
    for (const line of parsed(stage)) {
      if ("items" in line)
        await transcriptStub(env, core.name, line.session).write(line.items, keepMs);
    }
    return core.restore(header.workspace, () =>
      replaceTables(sql, WORKSPACE_MIGRATIONS, header.ledger, tablePages(stage)),
    );
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const ofStorage = objectRefusal(error, env);
    if (ofStorage) throw ofStorage;
    throw error instanceof MigrationError
      ? new Refusal("import_damaged", error.message)
      : damaged(String(error));
  } finally {
    stage.drop();
  }
}
