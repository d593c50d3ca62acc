import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { doMainJob } from "../support/main-job.ts";
import { createSandbox, ROOT, type Sandbox, until } from "../support/sandbox.ts";

const SECRET = "the-owner-secret-of-this-deployment";

function wrangler(sandbox: Sandbox, ...args: string[]) {
  const env = {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
  };
  const child = sandbox.spawn(
    [process.execPath, join(ROOT, "node_modules/wrangler/wrangler-dist/cli.js"), ...args],
    { env },
  );
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => (output += chunk));
  return { child, output: () => output };
}

/** Serves exactly what `wrangler deploy` would upload, on wrangler's own model of the platform. */
async function serveDryRun(sandbox: Sandbox): Promise<string> {
  const config = parse(readFileSync(join(ROOT, "wrangler.toml"), "utf8"));
  const assets = Object.assign({}, config.assets, { directory: join(ROOT, "dist/dashboard") });
  const write = (name, changes) =>
    sandbox.write(name, JSON.stringify({ ...config, assets, ...changes }));

  const source = write("source.json", { main: join(ROOT, config.main) });
  const dryRun = wrangler(
    sandbox,
    "deploy",
    "--dry-run",
    "--config",
    source,
    "--outdir",
    sandbox.folder("bundle"),
  );
  expect((await once(dryRun.child, "close"))[0], dryRun.output()).toBe(0);

  const bundled = write("bundle/wrangler.json", {
    main: "index.js",
    no_bundle: true,
    vars: { SLUICE_SECRET: SECRET },
  });
  const dev = wrangler(
    sandbox,
    "dev",
    "--config",
    bundled,
    "--ip",
    "127.0.0.1",
    "--port",
    "0",
    "--inspector-port",
    "0",
  );
  const closed = once(dev.child, "exit");
  onTestFinished(() => {
    dev.child.kill();
    return closed;
  });
  onTestFailed(() => console.error(dev.output()));
  return until(() => /Ready on (http:\/\/127\.0\.0\.1:\d+)/.exec(dev.output())?.[1]);
}

test("on the deployed bundle, Claude Code's change fails its check, is repaired, reviewed and merged", async () => {
  const sandbox = createSandbox();
  const url = await serveDryRun(sandbox);
  await doMainJob({ sandbox, deployment: { url, secret: SECRET } });

  const page = await fetch(`${url}/tasks/any`);
  expect(await page.text()).toContain("<title>Sluice</title>");
  expect(page.headers.get("content-security-policy")).toContain("default-src 'self'");
});
