import { DurableObject } from "cloudflare:workers";
import { WORKSPACE_MIGRATIONS } from "../migrations/index.ts";
import type { Envelope, Reply } from "../src/contract/envelope.ts";
import { OPERATIONS } from "../src/contract/index.ts";
import { Refusal, unauthorized } from "../src/contract/refusal.ts";

import { MigrationError, migrate } from "../src/storage/migrate.ts";
import { dropStages, dropTables } from "../src/storage/snapshot.ts";
import { openSql } from "../src/storage/sql.ts";
import {
  type Delivery,
  openWorkspace,
  type PeerReceipt,
  type WorkspaceCore,
} from "../src/workspace/index.ts";
import { sendAlert } from "./alerts.ts";
import { beginBackup } from "./backup.ts";
import {
  directoryStub,
  type Environment,
  type WorkspaceCalls,
  type WebhookProof,
} from "./environment.ts";
import { openErasures } from "./erasures.ts";
import { runErrand } from "./errands.ts";
import { createGathering } from "./gather.ts";
import { describeError, isSameSecret, log, realPorts, sign } from "./ports.ts";
import { beginRestore } from "./restore.ts";
import { acceptSocket, closeSockets, sendSignals } from "./sockets.ts";
import { databaseDamaged, storageRefusal } from "./storage-failure.ts";
import { createTransfers, readPart } from "./transfers.ts";

const RETRY_ALARM_MS = 30_000;
const READS = new Set<string>(
  OPERATIONS.filter(({ effect }) => effect === "read").map(({ name }) => name),
);

/** The shell around one workspace: storage, the alarm and sockets. The core decides everything. */
export class Workspace extends DurableObject<Environment> implements WorkspaceCalls {
  readonly #sql = openSql(this.ctx.storage);
  readonly #gather = createGathering();
  readonly #erasures = openErasures(this.env, this.ctx.storage.kv);
  readonly #transfers = createTransfers();
  #core: WorkspaceCore | undefined;

  constructor(ctx: DurableObjectState, env: Environment) {
    super(ctx, env);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  /** An object that was never initialised writes nothing, so a guessed name leaves no storage. */
  #open(): WorkspaceCore {
    if (this.#core) return this.#core;
    const name = this.ctx.storage.kv.get<string>("name");
    if (name === undefined) throw unauthorized();
    migrate(this.#sql, WORKSPACE_MIGRATIONS);
    dropStages(this.#sql);
    this.#core = openWorkspace(this.#sql, realPorts(this.env, name, this.ctx));
    return this.#core;
  }

  /** An object with no data is not an unknown one if the directory lists it: its file was emptied. */
  async #refusalOf(error: unknown): Promise<Refusal> {
    const refusal = asRefusal(error);
    if (this.#core || refusal.code !== "unauthorized") return refusal;
    const isListed = await directoryStub(this.env).has(this.ctx.id.name ?? "");
    return isListed ? databaseDamaged("has lost this workspace's data") : refusal;
  }

  /** What is wrong with the database of a workspace that is known to exist. It reads every page. */
  findDamage(): string | undefined {
    if (!this.isInitialized()) return "is missing or empty";
    const found = this.#sql.first<{ quick_check: string }>("PRAGMA quick_check(1)");
    return found?.quick_check === "ok" ? undefined : "is corrupt";
  }

  isInitialized(): boolean {
    return this.ctx.storage.kv.get("name") !== undefined;
  }

  /** One synchronous turn: the work, what it touched, the alarm and the hints are stored as one. */
  async #turn<Result>(
    body: (core: WorkspaceCore) => Result,
    { sendsAlerts = true } = {},
  ): Promise<Result> {
    const armedAt = await this.ctx.storage.getAlarm();
    const core = this.#open();
    try {
      return body(core);
    } finally {
      core.drain();
      for (const delivery of sendsAlerts ? core.claimAlerts() : [])
        this.ctx.waitUntil(this.#alert(core.name, delivery));
      const workAt = core.hasDueAlerts() ? Date.now() : core.nextDueAt();
      const dueAt = Math.min(workAt ?? Infinity, this.#eraseAt() ?? Infinity);
      if (dueAt !== Infinity && dueAt !== armedAt) void this.ctx.storage.setAlarm(dueAt);
      sendSignals(this.ctx, core);
    }
  }

  /** The next alert is left to the alarm: a backlog would use up one request's subrequests. */
  async #alert(workspace: string, delivery: Delivery): Promise<void> {
    const failure = await sendAlert(workspace, delivery);
    if (!this.isInitialized()) return;
    await this.#turn((core) => core.settleAlert(delivery, failure), { sendsAlerts: false });
  }

  /** While a restore runs, the list holds the transcripts that it has written so far. */
  #eraseAt(): number | null {
    return this.#transfers.isRestoring() ? null : this.#erasures.dueAt();
  }

  /** One batch for each alarm. With the last, a deleted workspace's own storage goes too. */
  async #erase(): Promise<void> {
    if (this.#eraseAt() !== null) await this.#erasures.eraseBatch();
    // A live workspace shares the alarm with its timers, so a turn sets it.
    if (this.isInitialized()) return this.#turn(() => undefined, { sendsAlerts: false });
    const eraseAt = this.#eraseAt();
    if (eraseAt === null) await this.ctx.storage.deleteAll();
    else await this.ctx.storage.setAlarm(eraseAt);
  }

  async call(envelope: Envelope): Promise<Reply> {
    try {
      if (!READS.has(envelope.operation)) await this.#gather();
      const first = await this.#turn((core) => core.dispatch(envelope));
      if (!("errand" in first)) return first;
      const reply = await runErrand(this.env, this.#open().name, first.errand);
      const second = await this.#turn((core) => core.dispatch(envelope, { reply }));
      if ("errand" in second) throw new Error("A call asked for a second errand.");
      return second;
    } catch (error) {
      return { ok: false, error: (await this.#refusalOf(error)).toJSON() };
    }
  }

  /** The platform gives up on an alarm that throws, so this one never does. */
  override async alarm(): Promise<void> {
    try {
      if (this.isInitialized())
        await this.#turn((core) => this.#erasures.add(core.name, core.takeExpiredAttachments()));
      if (this.#eraseAt() !== null || !this.isInitialized())
        await this.#transfers.between(() => this.#erase());
    } catch (error) {
      if (error instanceof Refusal) return;
      log("error", { context: "alarm", error: describeError(error) });
      await this.ctx.storage.setAlarm(Date.now() + RETRY_ALARM_MS);
    }
  }

  /** For what RPC cannot carry: sockets, and the parts of a backup. */
  override async fetch(request: Request): Promise<Response> {
    try {
      const bearer = request.headers.get("authorization")?.slice("Bearer ".length) ?? "";
      if (request.headers.has("upgrade"))
        return acceptSocket(this.ctx, this.#open().identify(bearer));
      return await this.#transfer(request, bearer);
    } catch (error) {
      const refusal = await this.#refusalOf(error);
      return Response.json({ error: refusal }, { status: refusal.status });
    }
  }

  #requireOwner(bearer: string): void {
    if (this.#open().identify(bearer).role !== "owner")
      throw new Refusal("forbidden", "Only the owner may export or import a workspace.");
  }

  async #transfer(request: Request, bearer: string): Promise<Response> {
    this.#requireOwner(bearer);
    const part = await readPart(request);
    return this.#transfers.step(part, () => {
      // The workspace may have been deleted, and even made again, while the part arrived.
      this.#requireOwner(bearer);
      const shell = { env: this.env, sql: this.#sql, core: this.#open(), erasures: this.#erasures };
      if (part.kind === "backup") return beginBackup(shell);
      return beginRestore(shell, () => {
        closeSockets(this.ctx, "The workspace was restored.");
        return this.#turn(() => undefined);
      });
    });
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close();
  }

  initialize(name: string): Promise<string> {
    this.ctx.storage.kv.put("name", name);
    return this.#turn((core) => core.mintOwnerToken());
  }

  hasTechLead(): Promise<boolean> {
    return this.#turn((core) => core.hasTechLead());
  }

  async receivePeerMessage(from: string, key: string, text: string): Promise<PeerReceipt> {
    if (!this.isInitialized()) return "no_workspace";
    return this.#turn((core) => core.receivePeerMessage(from, key, text));
  }

  async ringWebhook(project: string, proof: WebhookProof): Promise<boolean> {
    if (!this.isInitialized()) return false;
    return this.#turn((core) =>
      core.ringWebhook(project, (secret) =>
        "token" in proof
          ? isSameSecret(proof.token, secret)
          : isSameSecret(proof.signature, sign(secret, proof.body)),
      ),
    );
  }

  async endGrant(tokenId: string): Promise<void> {
    if (!this.isInitialized()) return;
    await this.#turn((core) => core.endGrant(tokenId));
  }

  /** The workspace ends in one transaction, which leaves the alarm a list of transcripts to erase. */
  destroy(): Promise<void> {
    return this.#transfers.between(async () => {
      if (!this.isInitialized()) return;
      const core = this.#open();
      this.#transfers.endAll();
      this.#sql.transaction(() => {
        this.#erasures.add(
          core.name,
          [...core.listTranscripts(), ...core.listAttachments()].map(({ id }) => id),
        );
        dropTables(this.#sql);
        this.ctx.storage.kv.delete("name");
      });
      this.#core = undefined;
      closeSockets(this.ctx, "The workspace was deleted.");
      await this.ctx.storage.setAlarm(Date.now());
    });
  }
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const ofStorage = storageRefusal(error);
  if (ofStorage) return ofStorage;
  if (error instanceof MigrationError) return new Refusal("unavailable", error.message);
  throw error;
}
