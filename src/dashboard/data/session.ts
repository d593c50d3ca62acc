import { type Client, createClient, type Output } from "../../client/index.ts";

interface Session {
  readonly me: Output<"whoami">;
  readonly client: Client;
}

const RETURN_PATH = "sluice.return-path";

let current: Session | undefined;

export function session(): Session {
  if (current === undefined) throw new Error("The dashboard was drawn before it signed in.");
  return current;
}

export const call: Client["call"] = (name, input, options) =>
  session().client.call(name, input, options);

export function isOwner(): boolean {
  return session().me.role === "owner";
}

/** Takes the one-time code out of the address, and so out of the browser's history. */
function takeSignInCode(): string | undefined {
  if (location.pathname !== "/sign-in") return undefined;
  const code = location.hash.slice(1);
  const path = localStorage.getItem(RETURN_PATH) ?? "/";
  localStorage.removeItem(RETURN_PATH);
  history.replaceState(null, "", location.origin + path);
  return code || undefined;
}

function exchange(code: string): Promise<Response> {
  const headers = { "content-type": "application/json" };
  return fetch("/v1/session", { method: "POST", headers, body: JSON.stringify({ code }) });
}

/** Signs in by the link's code or by the cookie. Returns what went wrong, if anything did. */
export async function openSession(): Promise<string | undefined> {
  const code = takeSignInCode();
  try {
    const exchanged = code === undefined ? undefined : await exchange(code);
    const response = exchanged?.ok ? exchanged : await fetch("/v1/session");
    if (response.ok) {
      const me: Session["me"] = await response.json();
      current = {
        me,
        client: createClient({ url: location.origin, workspace: me.workspace, retries: 1 }),
      };
      return undefined;
    }
    // An alert's link leads to its page once this browser has signed in.
    localStorage.setItem(RETURN_PATH, location.pathname + location.search);
    if (exchanged?.status === 429) return "There were too many tries. Wait a minute.";
    return exchanged
      ? "That link has been used, or has expired."
      : "This browser is not signed in.";
  } catch {
    return "The server does not answer.";
  }
}

export async function signOut(): Promise<void> {
  await fetch("/v1/session", { method: "DELETE" });
  location.assign("/");
}
