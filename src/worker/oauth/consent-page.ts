import type { ConsentDescription } from "@cloudflare/workers-oauth-provider";
import { html, raw } from "hono/html";
import { PAGE_KEY, pageKeyItem } from "../../contract/page-key.ts";

type Markup = ReturnType<typeof html>;

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { display: grid; place-items: center; min-height: 100dvh; margin: 0; background: light-dark(#f6f6f8, #0d0e11); }
  main { box-sizing: border-box; width: min(460px, 100vw - 24px); padding: 8px 28px 16px; overflow-wrap: anywhere;
    border: 1px solid light-dark(#e5e5ea, #272a31); border-radius: 12px; background: light-dark(#fff, #15171b); }
  h1 { font-size: 19px; }
  label { display: flex; gap: 8px; align-items: baseline; }
  button { padding: 7px 16px; border: 1px solid light-dark(#cfd0d8, #3a3e48); border-radius: 6px; background: none; color: inherit; font: inherit; cursor: pointer; }
  button[value="allow"] { border-color: transparent; background: #0a6c8c; color: #fff; }
  .muted { color: light-dark(#5d606d, #9ca0ad); }`;

function page(title: string, content: Markup): Markup {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <link rel="icon" href="data:," />
        <title>${title} · Sluice</title>
        <style>${raw(STYLE)}</style>
      </head>
      <body><main><h1>${title}</h1>${content}</main></body>
    </html>`;
}

export function problemPage(problem: string): Markup {
  return page("This client cannot be connected", html`<p>${problem}</p>`);
}

/** A browser comes here with only its cookie. If it has the page's key too, it asks again. */
const ADD_PAGE_KEY = `
  const key = localStorage.getItem(document.currentScript.dataset.item);
  const url = new URL(location.href);
  if (key && url.searchParams.get("${PAGE_KEY}") !== key) {
    url.searchParams.set("${PAGE_KEY}", key);
    location.replace(url);
  }`;

export function signInFirstPage(workspace: string, nonce: string): Markup {
  return page(
    "Sign in to Sluice first",
    html`<p>
      Only an owner, a maintainer or a member can connect a client. Run <code>sluice open</code> for that workspace, follow its
      link in this browser, and then <a href="">load this page again</a>.
    </p>
    <script nonce="${nonce}" data-item="${pageKeyItem(workspace)}">${raw(ADD_PAGE_KEY)}</script>`,
  );
}

const TRUST = html`<p><label><input type="checkbox" name="trusted" /> Also let it answer asks, merge, and change gate policy</label></p>`;

export function consentPage(
  { clientName, redirectHost, redirectIsLoopback }: ConsentDescription,
  { workspace, isOwner }: { workspace: string; isOwner: boolean },
): Markup {
  const destination = redirectIsLoopback
    ? html`a program on <strong>this computer</strong> (${redirectHost})`
    : html`<strong>${redirectHost}</strong>`;
  return page(
    `Connect ${clientName.slice(0, 80)} to ${workspace}?`,
    html`<p>It can read tasks and sessions, and start, steer and drop tasks. A task runs an agent on your machines.</p>
      <p class="muted">Access goes to ${destination}. The client chose its own name, so allow it only if you have just asked it to connect.</p>
      <form method="post">
        ${isOwner ? TRUST : ""}
        <p><button name="decision" value="allow">Allow</button> <button name="decision" value="deny">Deny</button></p>
      </form>`,
  );
}
