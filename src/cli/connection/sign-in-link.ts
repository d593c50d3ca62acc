import { callEach } from "./client.ts";
import type { Credentials } from "./credentials.ts";

/** Signs one browser in to this workspace, and to its siblings. */
export async function createSignInLink(current: Credentials, origin: string): Promise<string> {
  const links = await callEach(current, "create_sign_in_link", {});
  return `${origin}/sign-in#${links.map(({ code }) => code).join("+")}`;
}
