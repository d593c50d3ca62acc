import { spawnSync } from "node:child_process";
import { NO_PREPARATION, startHostAlone } from "./host.ts";
import { serveOnLoopback } from "./loopback.ts";
import type { RepositoryOptions } from "./repository.ts";
import { createSandbox, type Sandbox } from "./sandbox.ts";
import type { SluiceOptions } from "./sluice.ts";
import { newId } from "./stand-in-workspace.ts";

const PROBE = "--unshare-pid --ro-bind / / --proc /proc true".split(" ");
export const IS_LINUX = process.platform === "linux";
export const LACKS_SANDBOX = IS_LINUX && spawnSync("bwrap", PROBE).status !== 0;

/** Settings that leave `wrapper` out of `host.json`, as a user's do. */
export const CONFINED = { wrapper: undefined };

/** Puts a script before the machine's bubblewrap, which it finds in `$real`. */
export function disguiseBubblewrap(sandbox: Sandbox, script: string): void {
  const real = sandbox.sh("command -v bwrap || true");
  sandbox.write("bin/bwrap", `#!/bin/sh\nreal='${real}'\n${script}\nexec "$real" "$@"\n`, 0o755);
}

/** As bubblewrap before 0.10 does. */
export const REFUSE_OVERLAYS = `case "$*" in *--overlay-src*) echo 'bwrap: Unknown option --overlay-src' >&2; exit 1; esac`;

/** Counts the runs of a command that can write to no file of the test's. */
export async function startCounter() {
  const hits: string[] = [];
  const { url } = await serveOnLoopback((request, response) => {
    hits.push(request.url?.slice(1) ?? "");
    response.end("counted\n");
  });
  return { url, hits, hit: (name: string) => `curl -fsS ${url}/${name} > /dev/null` };
}

/** A host in its default sandbox, whose agent and checks run the scripts that they are given. */
export async function startConfined(options: SluiceOptions = {}, source: RepositoryOptions = {}) {
  const { sandbox = createSandbox(), profiles, ...settings } = options;
  const host = await startHostAlone(
    { sandbox, ...CONFINED, profiles: { sh: 'eval "$(tail -n 1)"', ...profiles }, ...settings },
    source,
  );
  Object.assign(host.repository, { trunk: "main" });
  const preparation = { ...NO_PREPARATION };

  return {
    ...host,
    preparation,
    /** One turn, in a new task unless one is named. */
    async work(prompt: string, task = newId(), changes = {}) {
      const result = await host.launch("sh", { prompt, place: { task, preparation }, ...changes });
      return { ...result, task, said: result.reply.trim(), head: result.worktree?.head };
    },
    check(command: string, sha = host.repo.tip(), base = "main", more = {}) {
      return host.workspace.perform({
        kind: "check",
        repository: host.repository,
        preparation,
        base: { sha: host.repo.tip(base), branch: base },
        commit: { sha, branch: "main" },
        command,
        timeout_ms: 60_000,
        is_urgent: false,
        ...more,
      });
    },
  };
}
