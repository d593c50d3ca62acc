import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../contract/words.ts";
import { command, flag, option, text } from "../command.ts";
import { type Credentials, readKnownWorkspaces, switchTo } from "../connection/credentials.ts";
import { findWorkerSecret, newSecret, saveSecret } from "../connection/secret.ts";
import { planDomains, saveDomains } from "../deploy/domains.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { fields, lines, paragraphs, section } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { bold, dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const FIRST_CONTACT_TRIES = 12;
const FIRST_CONTACT_WAIT_MS = 5_000;

/** A new address and a new secret take a moment to reach all of Cloudflare. */
async function signIn(url: string, secret: string): Promise<Credentials> {
  const { createWorkspace } = await import("../local-server/index.ts");
  for (let attempt = 1; ; attempt++) {
    try {
      return await createWorkspace(url, secret, "default");
    } catch (error) {
      if (attempt === FIRST_CONTACT_TRIES) {
        throw new UserError(
          `It is deployed, but: ${messageOf(error)} Run this again in a few minutes.`,
        );
      }
      if (attempt === 1) say(dim(`Waiting for ${url} to answer…`));
      await sleep(FIRST_CONTACT_WAIT_MS);
    }
  }
}

function nextSteps(url: string): string {
  return paragraphs(
    lines(
      done(`Sluice is at ${bold(url)}.`),
      dim(`  Its owner's secret is in ${homePath("secrets.json")}. Keep a copy.`),
    ),
    section(
      "Next",
      fields([
        ["Link this machine", `${typed("link")} && ${typed("service install --host")}`],
        ["Add a repository", typed("init")],
        ["Open the dashboard", typed("open")],
        ["Connect an MCP client", typed("mcp")],
      ]),
    ),
  );
}

export const deploy = command({
  name: "deploy",
  summary: "Deploy to your Cloudflare account, or update it. This alone needs Node 22",
  parameters: {
    name: option(text, "name", "the Worker's name (default: sluice)"),
    domain: option(text, "domain", "also serve it on a domain of your account, from now on"),
    forget_domain: option(text, "domain", "leave that domain out of this deploy and later ones"),
    dry_run: flag("check the upload, with no account, and change nothing"),
    new_secret: flag("replace the owner's secret, as when it is lost"),
  },
  async run({ name = "sluice", domain, forget_domain, dry_run, new_secret }) {
    const wrangler = await import("../deploy/wrangler.ts");
    wrangler.requireNodeForWrangler();
    const domains = planDomains(name, { add: domain, forget: forget_domain });
    const deployed = wrangler.upload({ name, domains, isDryRun: dry_run === true });
    if (dry_run) return show({ dry_run }, () => done("The dry run passed. Nothing was uploaded."));
    saveDomains(name, domains);
    const domainUrls = domains.map((each) => `https://${each}`);
    const urls = [...new Set([...domainUrls, ...deployed])];
    const [url] = urls;
    if (!url) throw new UserError("It is deployed, but has no address. Give it one with --domain.");

    const isSecretNew = new_secret || !wrangler.hasOwnerSecret(name);
    const secret = isSecretNew ? newSecret() : findWorkerSecret(urls, domainUrls);
    // Commands look the secret up by the address that they use, so every address gets it.
    if (secret !== undefined) for (const each of urls) saveSecret(each, secret);
    if (secret !== undefined && isSecretNew) wrangler.setOwnerSecret(name, secret);
    if (secret === undefined || readKnownWorkspaces().some((known) => urls.includes(known.url))) {
      return show({ url, urls }, () => done(`Updated ${urls.map(bold).join(" and ")}.`));
    }
    switchTo(await signIn(url, secret));
    return show({ url, urls }, () => nextSteps(url));
  },
});
