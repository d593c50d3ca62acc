import { Hono } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import * as z from "zod";
import { PAGE_KEY_CHARS } from "../contract/page-key.ts";
import { parseInput } from "../contract/parse.ts";
import { Refusal } from "../contract/refusal.ts";
import { type App, ask, callerOf, readText } from "./call.ts";
import { cookieName, cookieWorkspaces, requireTokenOf } from "./cookies.ts";
import { throttled } from "./throttle.ts";

/** Under `/v1/session`: a browser's sign-in, whose token no script can read. */
export const sessionRoutes = new Hono<App>();

sessionRoutes.post("/", async (c) => {
  const { code } = parseInput(
    z.strictObject({ code: z.string().max(200) }),
    await readText(c.req.raw),
  );
  const { token, expires_at } = await throttled(c, () =>
    ask(callerOf(c), code, "sign_in", {}).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.status > 403) throw error;
      throw new Refusal(
        "unauthorized",
        "This sign-in link is used or has expired. `sluice open` makes another.",
      );
    }),
  );
  const me = await ask(callerOf(c), token, "whoami", {});
  const secure = new URL(c.req.url).protocol === "https:";
  // Safari empties a site's storage after a week without a visit, so HTTPS does without a key.
  const cut = secure ? token.length : -PAGE_KEY_CHARS;
  // Lax, so that an alert's link and an MCP client's consent page open signed in.
  setCookie(c, cookieName(c, me.workspace), token.slice(0, cut), {
    httpOnly: true,
    sameSite: "Lax",
    secure,
    path: "/",
    expires: new Date(expires_at),
  });
  return c.json({ ...me, key: token.slice(cut) });
});

sessionRoutes.get("/", (c) =>
  c.json({ workspaces: cookieWorkspaces(c) }, 200, { "cache-control": "no-store" }),
);

sessionRoutes.delete("/:workspace", async (c) => {
  const workspace = c.req.param("workspace");
  deleteCookie(c, cookieName(c, workspace), { path: "/" });
  try {
    return c.json(await ask(callerOf(c), requireTokenOf(c, workspace), "sign_out", {}));
  } catch (error) {
    // The cookie goes even where its token was revoked before.
    if (!(error instanceof Refusal) || error.code !== "unauthorized") throw error;
    return c.json({ error: error.toJSON() }, 401);
  }
});
