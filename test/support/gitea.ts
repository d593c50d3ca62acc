import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../src/host/processes/find-program.ts";
import { writeThriftyHooks } from "./gitea-hooks.ts";
import { registerRunner } from "./gitea-runner.ts";
import { perFile } from "./per-file.ts";
import { reservePort } from "./ports.ts";
import { createRepository, type RepositoryOptions } from "./repository.ts";
import { type Sandbox, until } from "./sandbox.ts";
import { type Person, type TestForge, TOKEN_ENV } from "./test-forge.ts";

const NOBODY = 65_534;
const PASSWORD = randomBytes(12).toString("hex");
const REVIEW_EVENTS = {
  approve: "APPROVED",
  request_changes: "REQUEST_CHANGES",
  comment: "COMMENT",
};

/** In CI a missing Gitea fails the tests that need it. Elsewhere they are skipped. */
export const lacksGitea = findProgram("gitea") === undefined && !process.env.CI;
if (lacksGitea) console.warn("Gitea is not installed, so the tests on it are skipped.");

interface TestGitea extends TestForge {
  addRunner(): ReturnType<typeof registerRunner>;
  /** A request of the owner's to the repository. */
  api(route: string, body?: object): Promise<unknown>;
  newToken(who: Person, scopes: string[]): Promise<string>;
}

const server = perFile(startServer, ({ stop }) => stop());

/** A new repository on a real Gitea, which the tests of one file share. */
export async function startGitea(
  sandbox: Sandbox,
  options: RepositoryOptions = {},
): Promise<TestGitea> {
  const { url, token } = await server();
  const name = `shop-${randomBytes(4).toString("hex")}`;
  const call = (route: string, body?: object, who: Person = "owner") =>
    request(url, who, route, body);
  const api = (route: string, body?: object, who?: Person) =>
    call(route.replace(" ", ` /repos/owner/${name}`), body, who);

  await call("POST /user/repos", { name, default_branch: "main" });
  await api("PUT /collaborators/colleague", { permission: "write" });
  const address = `${url}/owner/${name}.git`;
  const remote = address.replace("//", `//owner:${token}@`);
  const repo = createRepository(sandbox, { ...options, remote });
  await until(() => api("GET /branches/main"));

  return {
    repo: { ...repo, url: address },
    forge: { kind: "gitea", token_env: TOKEN_ENV },
    env: { [TOKEN_ENV]: token },
    report: (sha, context, state, description, target_url?: string) =>
      api(`POST /statuses/${sha}`, { context, state, description, target_url }),
    api,
    async newToken(who, scopes) {
      const fields = { name: randomBytes(4).toString("hex"), scopes };
      return (await call(`POST /users/${who}/tokens`, fields, who)).sha1;
    },
    async addRunner() {
      await api("PATCH ", { has_actions: true });
      const registration = await api("POST /actions/runners/registration-token");
      return registerRunner(url, registration.token);
    },
    async verdict(sha) {
      const { statuses } = await api(`GET /commits/${sha}/status?limit=50`);
      return statuses?.find(({ context }) => context === "sluice/gates")?.status;
    },
    async pulls() {
      const all = await api("GET /pulls?state=all&sort=oldest&limit=50");
      return all.map(({ number, state, merged, base, title, body }) => ({
        number,
        state,
        merged,
        base: base.ref,
        title,
        body,
      }));
    },
    comment: (pull, who, body) => api(`POST /issues/${pull}/comments`, { body }, who),
    review(pull, who, verdict, line) {
      const comments = line ? [{ path: line.path, body: line.text, new_position: 1 }] : [];
      return api(
        `POST /pulls/${pull}/reviews`,
        { event: REVIEW_EVENTS[verdict], body: `I ${verdict}.`, comments },
        who,
      );
    },
    async mergeByHand(pull) {
      await until(() => api(`POST /pulls/${pull}/merge`, { Do: "squash" }).then(() => true));
    },
    protect: ({ approvals = 0, checks = [] }) =>
      api("POST /branch_protections", {
        rule_name: "main",
        enable_push: true,
        required_approvals: approvals,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
      }),
    openIssue: async (title, who) =>
      `#${(await api("POST /issues", { title, body: `About ${title}` }, who)).number}`,
    async labelIssue(reference, label, who) {
      const known = (await api("GET /labels")).find((each) => each.name === label);
      const { id } = known ?? (await api("POST /labels", { name: label, color: "#00aabb" }));
      await api(`POST /issues/${reference.slice(1)}/labels`, { labels: [id] }, who);
    },
    commentOnIssue: (reference, who, body) =>
      api(`POST /issues/${reference.slice(1)}/comments`, { body }, who),
    closeIssue: (reference) => api(`PATCH /issues/${reference.slice(1)}`, { state: "closed" }),
    readIssue: async (reference) => ({
      isOpen: (await api(`GET /issues/${reference.slice(1)}`)).state === "open",
      comments: (await api(`GET /issues/${reference.slice(1)}/comments`)).map(({ body }) => body),
    }),
  };
}

async function request(url: string, who: Person, route: string, body?: object) {
  const [method, path] = route.split(" ");
  const headers = {
    authorization: `Basic ${btoa(`${who}:${PASSWORD}`)}`,
    "content-type": "application/json",
  };
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${route}: ${response.status} ${text}`);
  return text === "" ? undefined : JSON.parse(text);
}

async function startServer() {
  let program = findProgram("gitea");
  if (!program) throw new Error("Gitea is not installed. `npm test` installs it from conda-forge.");
  const folder = mkdtempSync(join(tmpdir(), "sluice-gitea-"));
  const port = await reservePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, "app.ini");
  writeFileSync(config, configuration(folder, port));
  writeThriftyHooks(join(folder, "hooks"));

  // Gitea refuses to run as root, and another user may be unable to reach where it is installed.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) {
    copyFileSync(program, (program = join(folder, "gitea")));
    for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  }
  const env = {
    HOME: folder,
    USER: isRoot ? "nobody" : userInfo().username,
    PATH: process.env.PATH,
  };
  const options = { cwd: folder, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const gitea = (args: string) =>
    execFileSync(program, ["-c", config, ...args.split(" ")], options);

  gitea("migrate");
  gitea(
    `admin user create --admin --username owner --password ${PASSWORD} --email owner@example.com --must-change-password=false`,
  );
  const child = spawn(program, ["-c", config, "web"], { ...options, stdio: "ignore" });
  await until(async () => (await fetch(`${url}/api/healthz`)).ok);
  for (const username of ["colleague", "stranger"]) {
    const user = {
      username,
      password: PASSWORD,
      email: `${username}@example.com`,
      must_change_password: false,
    };
    await request(url, "owner", "POST /admin/users", user);
  }
  const scopes = ["write:repository", "write:issue"];
  const { sha1: token } = await request(url, "owner", "POST /users/owner/tokens", {
    name: "sluice",
    scopes,
  });

  async function stop() {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return { url, token, stop };
}

function configuration(folder: string, port: number): string {
  return `RUN_MODE = prod
WORK_PATH = ${folder}

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 10000

[security]
INSTALL_LOCK = true
; Every request of a test brings a password, so its hash has one round.
PASSWORD_HASH_ALGO = pbkdf2$1$32

; Actions adds work to every push, so only a repository with a runner has it.
[repository]
DEFAULT_REPO_UNITS = repo.code,repo.issues,repo.pulls

[repository.pull-request]
DELAY_CHECK_FOR_INACTIVE_DAYS = 0

[git.config]
core.hooksPath = ${folder}/hooks

[queue]
TYPE = channel

[cron.update_checker]
ENABLED = false

[log]
LEVEL = Warn
`;
}
