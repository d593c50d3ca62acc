import { Refusal } from "../../client/index.ts";
import { pageKeyItem } from "../../contract/page-key.ts";
import { clientOf, noteSignIn, type SignedIn, unlessSignedOut } from "./signed-in.ts";

const RETURN_PATH = "sluice.return-path";
const LAST_WORKSPACE = "sluice.workspace";

/** Takes the one-time codes out of the address, and so out of the browser's history. */
function takeSignInCodes(): string[] {
  if (location.pathname !== "/sign-in") return [];
  const codes = location.hash.slice(1).split("+").filter(Boolean);
  const path = localStorage.getItem(RETURN_PATH) ?? "/";
  localStorage.removeItem(RETURN_PATH);
  history.replaceState(null, "", location.origin + path);
  return codes;
}

/** Turns a link's codes into cookies. The first names its own workspace. Returns any problem. */
async function exchange(codes: readonly string[]): Promise<string | undefined> {
  const headers = { "content-type": "application/json" };
  for (const code of codes) {
    const body = JSON.stringify({ code });
    const response = await fetch("/v1/session", { method: "POST", headers, body });
    if (response.status === 429) return "There were too many tries. Wait a minute.";
    if (response.status === 503) throw Refusal.from((await response.json()).error);
    if (!response.ok) return "That link has been used, or has expired.";
    const { workspace, key }: { workspace: string; key: string } = await response.json();
    localStorage.setItem(pageKeyItem(workspace), key);
    if (code === codes[0]) remember(workspace);
  }
  return undefined;
}

/** A tab keeps its own workspace, and a new tab opens in the one that was entered last. */
function remember(workspace: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(LAST_WORKSPACE, workspace);
}

/** Enters the workspace that the address names, or else the first whose cookie still works. */
async function enter(wanted: string | null): Promise<SignedIn | undefined> {
  const { workspaces }: Pick<SignedIn, "workspaces"> = await (await fetch("/v1/session")).json();
  const last = sessionStorage.getItem(LAST_WORKSPACE) ?? localStorage.getItem(LAST_WORKSPACE);
  for (const workspace of new Set(wanted === null ? [last, ...workspaces] : [wanted])) {
    if (workspace === null || !workspaces.includes(workspace)) continue;
    const client = clientOf(workspace);
    const me = await client.call("whoami", {}).catch(unlessSignedOut);
    if (me) return { me, client, workspaces };
  }
  return undefined;
}

/** Signs in by the link's codes or by a cookie. Returns what went wrong, if anything did. */
export async function openSession(): Promise<string | undefined> {
  const codes = takeSignInCodes();
  const url = new URL(location.href);
  const wanted = url.searchParams.get("workspace");
  try {
    const problem = await exchange(codes);
    // A link that signs in to some other workspace than the wanted one still gets in.
    const isFresh = codes.length > 0 && problem === undefined;
    const current = (await enter(wanted)) ?? (isFresh ? await enter(null) : undefined);
    if (current) {
      noteSignIn(current);
      remember(current.me.workspace);
      url.searchParams.delete("workspace");
      history.replaceState(null, "", wanted && wanted !== current.me.workspace ? "/" : url);
      return undefined;
    }
    // An alert's link leads to its page once this browser has signed in.
    localStorage.setItem(RETURN_PATH, url.pathname + url.search);
    return problem ?? `This browser is not signed in${wanted ? ` to ${wanted}` : ""}.`;
  } catch (error) {
    return error instanceof Refusal ? error.message : "The server does not answer.";
  }
}
