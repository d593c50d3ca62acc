import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { LIMITS } from "../src/contract/limits.ts";
import type { TranscriptItem } from "../src/contract/transcript.ts";
import { type LedgerEntry, readLedger } from "../src/storage/migrate.ts";
import { dumpTables, openStage, type Stage } from "../src/storage/snapshot.ts";
import type { Sql } from "../src/storage/sql.ts";
import type { WorkspaceCore } from "../src/workspace/index.ts";
import { type Environment, transcriptStub } from "./environment.ts";
import type { Erasures } from "./erasures.ts";
import { randomText } from "./ports.ts";
import type { Transfer } from "./transfers.ts";

// A backup is lines of JSON: a header, the tables, the transcripts, and a checksum of all of those.

export const FORMAT = "sluice-backup-1";

export interface Header {
  readonly format: typeof FORMAT;
  readonly workspace: string;
  readonly ledger: LedgerEntry[];
}

export interface TranscriptPage {
  readonly session: string;
  readonly items: TranscriptItem[];
}

export interface Shell {
  readonly env: Environment;
  readonly sql: Sql;
  readonly core: WorkspaceCore;
  readonly erasures: Erasures;
}

/** Jobs belong to the hosts that held them, and stored replies to the calls that got them. */
const NOT_BACKED_UP = ["jobs", "replies"];
const ITEMS_PER_LINE = 200;

export function checksumLine(digest: Uint8Array): string {
  return JSON.stringify({ sha256: bytesToHex(digest) });
}

/** Each costs at most one subrequest. A page of a transcript that has expired gives no text. */
async function* backupLines(
  { env, core }: Shell,
  stage: Stage,
  transcripts: { id: string; last_item: number; per_line: number }[],
): AsyncGenerator<string, undefined> {
  for (const line of stage.lines()) yield `${line}\n`;
  for (const { id: session, last_item, per_line } of transcripts) {
    for (let from = 1; from <= last_item; from += per_line) {
      const to = Math.min(last_item, from + per_line - 1);
      const items = await transcriptStub(env, core.name, session).read(from, to);
      const page: TranscriptPage = { session, items };
      yield items.length > 0 ? `${JSON.stringify(page)}\n` : "";
    }
  }
}

/** The tables are copied in one synchronous step, so the backup is of one instant while work goes on. */
export function beginBackup(shell: Shell): Transfer {
  const { sql, core } = shell;
  const stage = openStage(sql, randomText(12));
  const header: Header = { format: FORMAT, workspace: core.name, ledger: readLedger(sql) };
  stage.add(JSON.stringify(header));
  for (const page of dumpTables(sql, NOT_BACKED_UP)) stage.add(JSON.stringify(page));

  const lines = backupLines(shell, stage, [
    ...core.listTranscripts().map((each) => ({ ...each, per_line: ITEMS_PER_LINE })),
    ...core.listAttachments().map(({ id, parts }) => ({ id, last_item: parts, per_line: 1 })),
  ]);
  const checksum = sha256.create();
  return {
    async step() {
      let answer = "";
      for (let count = 0; count < LIMITS.transcripts_per_request; count++) {
        const { value: line } = await lines.next();
        if (line === undefined)
          return { answer: `${answer}${checksumLine(checksum.digest())}\n`, isLast: true };
        checksum.update(utf8ToBytes(line));
        answer += line;
        if (answer.length >= LIMITS.backup_part_bytes) break;
      }
      return { answer, isLast: false };
    },
    end: () => stage.drop(),
  };
}
