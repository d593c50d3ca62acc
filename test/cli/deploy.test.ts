import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyBuild } from "../support/copied-build.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { createSandbox, ROOT } from "../support/sandbox.ts";
import { createMachine } from "../support/sluice.ts";

/** Keeps an account in a file, and follows wrangler's rules for a Worker's addresses. */
const WRANGLER = `const fs = require("node:fs");
const args = process.argv.slice(2);
const account = JSON.parse(fs.readFileSync(process.env.ACCOUNT, "utf8"));
if (args[0] === "deploy") {
  const config = JSON.parse(fs.readFileSync(args[args.indexOf("--config") + 1], "utf8"));
  const domains = [...args.join(" ").matchAll(/--domain[= ](\\S+)/g)].map((match) => match[1]);
  if (domains.includes("not-mine.test")) process.exit(1);
  account.hasWorkersDev = config.workers_dev ?? domains.length === 0;
  if (domains.length > 0) account.domains = domains;
  const targets = [
    ...(account.hasWorkersDev ? [account.workersDev] : []),
    ...domains.map((domain) => domain + " (custom domain)"),
  ];
  fs.writeFileSync(process.env.WRANGLER_OUTPUT_FILE_PATH, JSON.stringify({ type: "deploy", targets }));
}
if (args[1] === "list") console.log(JSON.stringify(account.secret ? [{ name: "SLUICE_SECRET" }] : []));
if (args[1] === "put") account.secret = fs.readFileSync(0, "utf8");
fs.writeFileSync(process.env.ACCOUNT, JSON.stringify(account));`;

async function serveWorker() {
  const { url } = await serveOnLoopback((_, response) =>
    response.end(JSON.stringify({ workspace: "default", token: "token", created: false })),
  );
  return url;
}

/** A machine that has made one plain deploy, and is signed in at its workers.dev address. */
async function deployedOnce() {
  const sandbox = createSandbox();
  const program = copyBuild(sandbox);
  sandbox.write("installed/node_modules/wrangler/package.json", "{}");
  sandbox.write("installed/node_modules/wrangler/bin/wrangler.js", WRANGLER);
  const workersDev = await serveWorker();
  const ACCOUNT = sandbox.write("account.json", JSON.stringify({ workersDev }));
  // The stand-in runs on any Node, though wrangler does not.
  const pretendNew = `Object.defineProperty(process.versions, "node", { value: "22.19.0" })`;
  const NODE_OPTIONS = `-r ${sandbox.write("new.cjs", pretendNew)}`;
  const machine = createMachine(sandbox, "owner", { ACCOUNT, NODE_OPTIONS }, program);
  const deploy = (...args: string[]) => machine.cli(["deploy", "--json", ...args]);
  const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));
  expect(await deploy()).toMatchObject({ code: 0 });
  return {
    workersDev,
    deploy,
    account: () => read(ACCOUNT),
    /** The stand-in holds one Worker at a time. */
    turnTo: (worker: object) => sandbox.write(ACCOUNT, JSON.stringify(worker)),
    stored: (file: string) => read(join(machine.home, file)),
  };
}

test("a domain is added beside the addresses that hosts use, and later deploys keep it", async () => {
  const { workersDev, deploy, account, stored } = await deployedOnce();
  const { secret } = account();
  await deploy("--domain", "One.test");
  expect(account()).toMatchObject({ hasWorkersDev: true, domains: ["one.test"], secret });
  await deploy("--domain", "two.test");
  expect(account().domains).toEqual(["two.test", "one.test"]);

  const urls = ["https://two.test", "https://one.test", workersDev];
  const everywhere = (value) => Object.fromEntries(urls.map((url) => [url, value]));
  expect(JSON.parse((await deploy()).stdout)).toEqual({ url: urls[0], urls });
  expect(stored("secrets.json")).toEqual(everywhere(secret));
  expect(stored("credentials.json").url).toBe(workersDev);

  await deploy("--new-secret");
  expect(account().secret).not.toBe(secret);
  expect(stored("secrets.json")).toEqual(everywhere(account().secret));

  await deploy("--forget-domain", "one.test");
  await deploy();
  expect(account().domains).toEqual(["two.test"]);
});

test("a domain that moves to another Worker takes that one's secret, and stays there", async () => {
  const { deploy, account, turnTo, stored } = await deployedOnce();
  await deploy("--domain", "one.test");
  const first = account();
  turnTo({ workersDev: await serveWorker() });
  await deploy("--name", "second");
  const second = account();

  await deploy("--name", "second", "--domain", "one.test");
  expect(stored("secrets.json")).toEqual({
    [first.workersDev]: first.secret,
    [second.workersDev]: second.secret,
    "https://one.test": second.secret,
  });
  turnTo(first);
  expect(JSON.parse((await deploy()).stdout).urls).toEqual([first.workersDev]);
});

test("a Worker whose secret is not known here is not given that of its domain's last Worker", async () => {
  const { deploy, turnTo, stored } = await deployedOnce();
  await deploy("--domain", "one.test");
  const before = stored("secrets.json");
  turnTo({ workersDev: await serveWorker(), secret: "made on another computer" });
  expect(await deploy("--name", "second", "--domain", "one.test")).toMatchObject({ code: 0 });
  expect(stored("secrets.json")).toEqual(before);
});

test("a domain that was refused, mistyped or only tried is not remembered", async () => {
  const { workersDev, deploy } = await deployedOnce();
  expect((await deploy("--domain", "not-mine.test")).code).toBe(1);
  expect((await deploy("--domain", "tried.test", "--dry-run")).code).toBe(0);
  const said = async (...args: string[]) => JSON.stringify(await deploy(...args));
  expect(await said("--domain", "https://one.test/")).toContain("Give the name alone");
  expect(await said("--forget-domain", "one.test")).toContain("has no domain one.test");
  expect(JSON.parse((await deploy()).stdout).urls).toEqual([workersDev]);
});

test("the deployed Worker keeps its own log, and none of Cloudflare's records of requests", () => {
  const { observability } = JSON.parse(readFileSync(join(ROOT, "dist/wrangler.json"), "utf8"));
  expect(observability).toEqual({
    enabled: true,
    redact_query_string: true,
    logs: { enabled: true, invocation_logs: false },
    traces: { enabled: false },
  });
});
