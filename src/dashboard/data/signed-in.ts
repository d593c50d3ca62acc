import { type Client, createClient, type Fetch, type Output, Refusal } from "../../client/index.ts";
import { PAGE_KEY, pageKeyItem } from "../../contract/page-key.ts";

export interface SignedIn {
  readonly me: Output<"whoami">;
  readonly client: Client;
  /** Every workspace that this browser has a cookie for. */
  readonly workspaces: readonly string[];
}

let current: SignedIn | undefined;

export function noteSignIn(who: SignedIn): void {
  current = who;
}

export function signedIn(): SignedIn {
  if (current === undefined) throw new Error("The dashboard was drawn before it signed in.");
  return current;
}

export const call: Client["call"] = (name, input, options) =>
  signedIn().client.call(name, input, options);

/** Every request to a workspace needs this beside the cookie. */
function pageKeyOf(workspace: string): Record<string, string> {
  return { [PAGE_KEY]: localStorage.getItem(pageKeyItem(workspace)) ?? "" };
}

export function withPageKey(url: string): string {
  return `${url}?${new URLSearchParams(pageKeyOf(signedIn().me.workspace))}`;
}

/** The idempotency keys of the calls that got no clear answer, and so may have happened. */
const inDoubt = new Map<string, string>();

/** To press again after a lost reply repeats the same call, and does not make a second. */
const fetchOnce: Fetch = async (url, init) => {
  const request = url + init.body;
  const key = inDoubt.get(request) ?? init.headers["idempotency-key"] ?? "";
  inDoubt.set(request, key);
  const response = await fetch(url, {
    ...init,
    headers: { ...init.headers, "idempotency-key": key },
  });
  const text = await response.text();
  if (response.status < 500) inDoubt.delete(request);
  return { status: response.status, text: async () => text };
};

export function clientOf(workspace: string): Client {
  const fetch: Fetch = (url, init) =>
    fetchOnce(url, { ...init, headers: { ...init.headers, ...pageKeyOf(workspace) } });
  return createClient({ url: location.origin, workspace, retries: 1, fetch });
}

/** An address that opens in this workspace, whichever one the tab is in. It needs a full load. */
export function hrefIn(workspace: string, path: string): string {
  const url = new URL(path, location.origin);
  url.searchParams.set("workspace", workspace);
  return url.href;
}

export function unlessSignedOut(error: unknown): undefined {
  if (error instanceof Refusal && error.code === "unauthorized") return undefined;
  throw error;
}

/** Of every workspace, since whoever leaves a browser means to leave nothing in it. */
export async function signOut(): Promise<void> {
  const { me, workspaces } = signedIn();
  // The page reloads once its own token has gone, so that one goes last.
  for (const name of [...workspaces.filter((each) => each !== me.workspace), me.workspace]) {
    await fetch(`/v1/session/${name}`, { method: "DELETE", headers: pageKeyOf(name) });
    localStorage.removeItem(pageKeyItem(name));
  }
  location.assign("/");
}
