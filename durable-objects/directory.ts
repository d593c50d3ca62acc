import { DurableObject } from "cloudflare:workers";
import { DIRECTORY_MIGRATIONS } from "../migrations/index.ts";
import type { DirectoryOutput } from "../src/contract/directory.ts";
import { LIMITS, MINUTE_MS } from "../src/contract/limits.ts";
import { migrate } from "../src/storage/migrate.ts";
import { openSql, type Sql } from "../src/storage/sql.ts";
import { type DirectoryCalls, type Environment, workspaceStub } from "./environment.ts";
import { objectRefusal } from "./storage-failure.ts";

/** Knows which workspaces exist. No call to a workspace passes through it. */
export class Directory extends DurableObject<Environment> implements DirectoryCalls {
  readonly #sql: Sql;
  /** This minute's sign-ins that have not succeeded, by address. In memory: junk leaves no rows. */
  readonly #unproven = new Map<string, number>();
  #minuteEndsAt = 0;

  constructor(ctx: DurableObjectState, env: Environment) {
    super(ctx, env);
    this.#sql = openSql(ctx.storage);
    migrate(this.#sql, DIRECTORY_MIGRATIONS);
  }

  /** Gives nothing for a workspace that has lost its data, rather than begin it again unasked. */
  async create(name: string): Promise<DirectoryOutput<"create_workspace"> | undefined> {
    const created = !this.has(name);
    if (!created && !(await workspaceStub(this.env, name).isInitialized())) return undefined;
    this.#sql.run(
      "INSERT INTO workspaces VALUES (?, 0, ?) ON CONFLICT DO NOTHING",
      name,
      Date.now(),
    );
    const token = await workspaceStub(this.env, name).initialize(name);
    this.#sql.run("UPDATE workspaces SET is_ready = 1 WHERE name = ?", name);
    return { workspace: name, token, created };
  }

  list(): DirectoryOutput<"list_workspaces">["workspaces"] {
    return this.#sql.all("SELECT name, created_at FROM workspaces WHERE is_ready ORDER BY name");
  }

  has(name: string): boolean {
    return (
      this.#sql.first("SELECT 1 FROM workspaces WHERE name = ? AND is_ready", name) !== undefined
    );
  }

  /** The workspaces whose databases fail, each with the id that names its file. A null problem is unexplained. */
  async check(): Promise<{ workspace: string; id: string; problem: string | null }[]> {
    const damaged = [];
    for (const { name } of this.list()) {
      const stub = workspaceStub(this.env, name);
      const problem = await stub.findDamage().catch((error: unknown) => {
        const refusal = objectRefusal(error, this.env);
        if (refusal === undefined) throw error;
        return refusal.code === "database_damaged" ? "is corrupt" : null;
      });
      if (problem !== undefined) damaged.push({ workspace: name, id: stub.id.toString(), problem });
    }
    return damaged;
  }

  /** Counts a sign-in as failed until it is forgiven. Gives how long to wait, or 0 to go ahead. */
  beginSignIn(address: string): number {
    const now = Date.now();
    if (now >= this.#minuteEndsAt) {
      this.#unproven.clear();
      this.#minuteEndsAt = now + MINUTE_MS;
    }
    const count = this.#unproven.get(address) ?? 0;
    if (count >= LIMITS.failed_sign_ins_per_minute) return this.#minuteEndsAt - now;
    this.#unproven.set(address, count + 1);
    return 0;
  }

  forgiveSignIn(address: string): void {
    this.#unproven.set(address, Math.max(0, (this.#unproven.get(address) ?? 0) - 1));
  }

  /** Says whether there was one. The row goes last, so a deletion that fails can be repeated. */
  async remove(name: string): Promise<boolean> {
    if (!this.#sql.first("SELECT 1 FROM workspaces WHERE name = ?", name)) return false;
    await workspaceStub(this.env, name).destroy();
    this.#sql.run("DELETE FROM workspaces WHERE name = ?", name);
    return true;
  }
}
