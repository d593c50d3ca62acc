import { callDirectory, Refusal } from "../../client/index.ts";
import * as host from "../../host/index.ts";
import { httpFetch } from "../../io/http.ts";
import { connect } from "../connection/client.ts";
import { type Credentials, findStoredCredentials } from "../connection/credentials.ts";
import { homePath } from "../paths.ts";

async function isAccepted(credentials: Credentials): Promise<boolean> {
  try {
    await connect(credentials).call("whoami", {});
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.code === "unauthorized") return false;
    throw error;
  }
}

/** The stored credentials where they still work here, or else new ones for the default workspace. */
export async function signInAsOwner(url: string, secret: string): Promise<Credentials> {
  const stored = findStoredCredentials();
  if (stored?.url === url && (await isAccepted(stored))) return stored;
  return createWorkspace(url, secret, "default");
}

export async function createWorkspace(
  url: string,
  secret: string,
  name: string,
): Promise<Credentials> {
  const directory = { url, token: secret, fetch: httpFetch };
  const { workspace, token, created } = await callDirectory(directory, "create_workspace", {
    name,
  });
  const credentials = { url, workspace, token };
  if (created) {
    const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    if (time_zone && time_zone !== "Etc/Unknown") {
      await connect(credentials).call("update_settings", { time_zone });
    }
  }
  return credentials;
}

/** Links this machine to a workspace as its owner, unless it has a link that still works. */
export async function linkThisMachine(owner: Credentials, isLocal: boolean): Promise<void> {
  const home = homePath();
  const { url, workspace } = owner;
  for (const link of host.listLinks(home)) {
    if (link.url !== url || link.workspace !== workspace) continue;
    if (await isAccepted(link)) return;
    host.removeLink(home, link);
  }
  const { code } = await connect(owner).call("create_link_code", {});
  await host.linkMachine({ home, url, code, isLocal, allowHttp: isLocal });
}
