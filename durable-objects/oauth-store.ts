import { DurableObject } from "cloudflare:workers";
import { DAY_MS, SECOND_MS } from "../src/contract/limits.ts";

interface Entry {
  readonly value: string;
  readonly metadata: string;
  readonly expires_at: number | null;
}

export interface PutOptions {
  readonly expiration?: number;
  readonly expirationTtl?: number;
  /** As JSON. */
  readonly metadata?: string;
}

function isLive(entry: Entry): boolean {
  return entry.expires_at === null || entry.expires_at > Date.now();
}

/**
 * The OAuth provider's clients, grants and tokens. It is written for Workers KV, which bare workerd
 * lacks, and in which a revocation would take a minute to be seen.
 */
export class OauthStore extends DurableObject {
  read(key: string): string | null {
    const entry = this.ctx.storage.kv.get<Entry>(key);
    return entry && isLive(entry) ? entry.value : null;
  }

  async write(
    key: string,
    value: string,
    { expiration, expirationTtl, metadata = "null" }: PutOptions,
  ): Promise<void> {
    const seconds =
      expirationTtl === undefined ? expiration : Date.now() / SECOND_MS + expirationTtl;
    const entry: Entry = {
      value,
      metadata,
      expires_at: seconds === undefined ? null : seconds * SECOND_MS,
    };
    this.ctx.storage.kv.put(key, entry);
    if ((await this.ctx.storage.getAlarm()) === null)
      await this.ctx.storage.setAlarm(Date.now() + DAY_MS);
  }

  remove(key: string): void {
    this.ctx.storage.kv.delete(key);
  }

  list(prefix: string): { name: string; metadata: string }[] {
    const entries = [...this.ctx.storage.kv.list<Entry>({ prefix })];
    return entries.flatMap(([name, entry]) =>
      isLive(entry) ? { name, metadata: entry.metadata } : [],
    );
  }

  override async alarm(): Promise<void> {
    const expired: string[] = [];
    let isEmpty = true;
    for (const [key, entry] of this.ctx.storage.kv.list<Entry>()) {
      if (isLive(entry)) isEmpty = false;
      else expired.push(key);
    }
    for (const key of expired) this.remove(key);
    if (!isEmpty) await this.ctx.storage.setAlarm(Date.now() + DAY_MS);
  }
}
