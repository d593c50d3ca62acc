import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { readBuild } from "../build.ts";
import { UserError } from "../errors.ts";
import { distPath } from "../paths.ts";
import { runProgram } from "../run-program.ts";

const QUIET = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
};

export function requireNodeForWrangler(): void {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  throw new UserError(
    `Deploying needs Node 22.19 or later, for wrangler, and this is ${process.version}. ` +
      "Everything else in Sluice runs on Node 20.",
  );
}

/** A checkout has wrangler already. An installed package is spared its size, and gets it by npx. */
function wrangler(name: string, ...args: string[]): [string, ...string[]] {
  const target = ["--config", distPath("wrangler.json"), "--name", name];
  try {
    const manifest = createRequire(import.meta.url).resolve("wrangler/package.json");
    return [process.execPath, join(dirname(manifest), "bin/wrangler.js"), ...args, ...target];
  } catch {
    return ["npx", "--yes", `wrangler@${readBuild().wrangler}`, ...args, ...target];
  }
}

/** The addresses in wrangler's record of a deployment: a line of JSON for each thing that it did. */
export function deployedUrls(record: string): string[] {
  const entries: { type: string; targets?: string[] }[] = record
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const targets = entries.findLast(({ type }) => type === "deploy")?.targets ?? [];
  return targets.map((target) => {
    const [address = ""] = target.split(" ");
    return new URL(address.includes("://") ? address : `https://${address}`).origin;
  });
}

export interface Upload {
  readonly name: string;
  readonly domains: readonly string[];
  readonly isDryRun: boolean;
}

/** Uploads the Worker and the dashboard. Returns their addresses, of which a dry run has none. */
export function upload({ name, domains, isDryRun }: Upload): string[] {
  const scratch = mkdtempSync(join(tmpdir(), "sluice-deploy-"));
  const record = join(scratch, "record.ndjson");
  const args = [
    "deploy",
    `--var=SLUICE_BUILD:${readBuild().digest}`,
    ...domains.map((domain) => `--domain=${domain}`),
    ...(isDryRun ? ["--dry-run"] : []),
  ];
  try {
    const env = { ...process.env, ...QUIET, WRANGLER_OUTPUT_FILE_PATH: record };
    runProgram(wrangler(name, ...args), { env, cwd: scratch });
    return deployedUrls(readFileSync(record, "utf8"));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export function hasOwnerSecret(name: string): boolean {
  const [program, ...args] = wrangler(name, "secret", "list", "--format", "json");
  const listing = spawnSync(program, args, { encoding: "utf8", env: { ...process.env, ...QUIET } });
  // Guessing "no" would replace the secret, and lock its owner out of the directory.
  if (listing.status !== 0)
    throw new UserError(`Cannot list the Worker's secrets:\n${listing.stderr}`);
  return listing.stdout.includes('"SLUICE_SECRET"');
}

export function setOwnerSecret(name: string, secret: string): void {
  runProgram(wrangler(name, "secret", "put", "SLUICE_SECRET"), {
    input: secret,
    env: { ...process.env, ...QUIET },
  });
}
