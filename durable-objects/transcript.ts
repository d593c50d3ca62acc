import { DurableObject } from "cloudflare:workers";
import { TRANSCRIPT_MIGRATIONS } from "../migrations/index.ts";
import { DAY_MS } from "../src/contract/limits.ts";
import type { TranscriptItem } from "../src/contract/transcript.ts";
import { hasLedger, migrate } from "../src/storage/migrate.ts";
import { openSql } from "../src/storage/sql.ts";
import { readItems, writeItems } from "../src/transcript/index.ts";

/**
 * One session's transcript, or the parts of one attachment. It stores nothing until it is written
 * to, and expires by itself.
 */
export class Transcript extends DurableObject {
  readonly #sql = openSql(this.ctx.storage);

  async write(items: TranscriptItem[], keepMs: number): Promise<void> {
    migrate(this.#sql, TRANSCRIPT_MIGRATIONS);
    writeItems(this.#sql, items);

    // Each move of the alarm is a row written, so it moves a day at a time.
    const expiresAt = Date.now() + keepMs;
    if (((await this.ctx.storage.getAlarm()) ?? 0) < expiresAt)
      await this.ctx.storage.setAlarm(expiresAt + DAY_MS);
  }

  read(from: number, to: number): TranscriptItem[] {
    if (!hasLedger(this.#sql)) return [];
    migrate(this.#sql, TRANSCRIPT_MIGRATIONS);
    return readItems(this.#sql, from, to);
  }

  async erase(): Promise<void> {
    await this.ctx.storage.deleteAlarm();
    await this.ctx.storage.deleteAll();
  }

  override alarm(): Promise<void> {
    return this.erase();
  }
}
