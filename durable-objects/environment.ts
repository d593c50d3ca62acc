import type { DirectoryOutput } from "../src/contract/directory.ts";
import type { Envelope, Reply } from "../src/contract/envelope.ts";
import type { PeerReceipt } from "../src/workspace/index.ts";
import type { OauthStore } from "./oauth-store.ts";
import type { Transcript } from "./transcript.ts";

// These three objects call others through this file, so it knows them by what they offer.

/** How a forge shows that it knows a webhook's secret. */
export type WebhookProof = { body: Uint8Array; signature: string } | { token: string };

export interface WorkspaceCalls extends Rpc.DurableObjectBranded {
  call(envelope: Envelope): Promise<Reply>;
  initialize(name: string): Promise<string>;
  isInitialized(): boolean;
  findDamage(): string | undefined;
  hasTechLead(): Promise<boolean>;
  receivePeerMessage(from: string, key: string, text: string): Promise<PeerReceipt>;
  ringWebhook(project: string, proof: WebhookProof): Promise<boolean>;
  endGrant(tokenId: string): Promise<void>;
  destroy(): Promise<void>;
}

export interface DirectoryCalls extends Rpc.DurableObjectBranded {
  create(name: string): Promise<DirectoryOutput<"create_workspace"> | undefined>;
  list(): DirectoryOutput<"list_workspaces">["workspaces"];
  has(name: string): boolean;
  check(): Promise<{ workspace: string; id: string; problem: string | null }[]>;
  beginSignIn(address: string): number;
  forgiveSignIn(address: string): void;
  remove(name: string): Promise<boolean>;
}

export interface McpStreamCalls extends Rpc.DurableObjectBranded {
  isOpenFor(token: string): boolean;
  send(json: string): void;
}

export interface Environment {
  readonly WORKSPACES: DurableObjectNamespace<WorkspaceCalls>;
  readonly TRANSCRIPTS: DurableObjectNamespace<Transcript>;
  readonly DIRECTORY: DurableObjectNamespace<DirectoryCalls>;
  readonly OAUTH_STORE: DurableObjectNamespace<OauthStore>;
  readonly MCP_STREAMS: DurableObjectNamespace<McpStreamCalls>;
  readonly ASSETS?: Fetcher;
  /** The owner's secret. Without it, nobody is let in. */
  readonly SLUICE_SECRET?: string;
  /** The host names that the deployment may be called by, with commas between. Unset allows any. */
  readonly SLUICE_HOSTS?: string;
  readonly SLUICE_BUILD?: string;
}

export function workspaceStub(env: Environment, name: string): DurableObjectStub<WorkspaceCalls> {
  return env.WORKSPACES.getByName(name);
}

export function transcriptStub(
  env: Environment,
  workspace: string,
  session: string,
): DurableObjectStub<Transcript> {
  return env.TRANSCRIPTS.getByName(`${workspace}/${session}`);
}

export function directoryStub(env: Environment): DurableObjectStub<DirectoryCalls> {
  return env.DIRECTORY.getByName("directory");
}
