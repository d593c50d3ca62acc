import { Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import * as z from "zod";
import { parseInput } from "../contract/parse.ts";
import { Refusal } from "../contract/refusal.ts";
import { type App, ask, callerOf, cookieName, readText } from "./call.ts";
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
  // Lax, so that an alert's link and an MCP client's consent page open signed in.
  const secure = new URL(c.req.url).protocol === "https:";
  setCookie(c, cookieName(c), token, {
    httpOnly: true,
    sameSite: "Lax",
    secure,
    path: "/",
    expires: new Date(expires_at),
  });
  return c.json(await ask(callerOf(c), token, "whoami", {}));
});

sessionRoutes.get("/", async (c) =>
  c.json(await ask(callerOf(c), getCookie(c, cookieName(c)) ?? "", "whoami", {})),
);

sessionRoutes.delete("/", async (c) => {
  const token = deleteCookie(c, cookieName(c), { path: "/" });
  return c.json(await ask(callerOf(c), token ?? "", "sign_out", {}));
});
