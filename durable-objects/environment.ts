import type { Directory } from "./directory.ts";
import type { McpStream } from "./mcp-stream.ts";
import type { OauthStore } from "./oauth-store.ts";
import type { Transcript } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

export interface Environment {
  readonly WORKSPACES: DurableObjectNamespace<Workspace>;
  readonly TRANSCRIPTS: DurableObjectNamespace<Transcript>;
  readonly DIRECTORY: DurableObjectNamespace<Directory>;
  readonly OAUTH_STORE: DurableObjectNamespace<OauthStore>;
  readonly MCP_STREAMS: DurableObjectNamespace<McpStream>;
  readonly ASSETS?: Fetcher;
  /** The owner's secret. Without it, nobody is let in. */
  readonly SLUICE_SECRET?: string;
  /** The host names that the deployment may be called by, with commas between. Unset allows any. */
  readonly SLUICE_HOSTS?: string;
  readonly SLUICE_BUILD?: string;
}

export function workspaceStub(env: Environment, name: string): DurableObjectStub<Workspace> {
  return env.WORKSPACES.getByName(name);
}

export function transcriptStub(
  env: Environment,
  workspace: string,
  session: string,
): DurableObjectStub<Transcript> {
  return env.TRANSCRIPTS.getByName(`${workspace}/${session}`);
}

export function directoryStub(env: Environment): DurableObjectStub<Directory> {
  return env.DIRECTORY.getByName("directory");
}
