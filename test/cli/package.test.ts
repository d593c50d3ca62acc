import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, NODE, ROOT, type Sandbox, SLUICE } from "../support/sandbox.ts";
import { createMachine } from "../support/sluice.ts";

const INSTALL = { timeout: 400_000 };

/** npm keeps the real home, for its cache and its registry, and runs on the oldest Node at hand. */
const NPM_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name)),
  ),
  PATH: `${dirname(NODE)}${delimiter}${process.env.PATH}`,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

async function run(cwd: string, [program, ...args]: string[], env: NodeJS.ProcessEnv = NPM_ENV) {
  return (await promisify(execFile)(program, args, { cwd, env })).stdout.trim();
}

async function pack(sandbox: Sandbox, folder: string, destination: string) {
  const into = sandbox.folder(destination);
  return join(
    into,
    await run(folder, ["npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", into]),
  );
}

/** Starts the installed program, and has it take a task to merged. */
async function mergeWith(sandbox: Sandbox, program: string) {
  const { home, configure } = createMachine(sandbox, "sluice");
  configure({ profiles: { edit: "sluice progress Editing 1 2 && echo installed > a.txt" } });
  const env = { ...sandbox.env, SLUICE_HOME: home };
  async function up() {
    const server = sandbox.spawn([program, "up", "--port", "0", "--json"], { env });
    await once(server.stdout, "data");
    return server;
  }
  const server = await up();

  const repository = createRepository(sandbox);
  await run(
    repository.checkout,
    [program, "init", "--check", "true", "--auto", "--no-review"],
    env,
  );
  await run(repository.checkout, [program, "run", "--watch", "Say so"], env);
  expect(repository.read("a.txt")).toBe("installed");

  const credentials = JSON.parse(readFileSync(join(home, "credentials.json"), "utf8"));
  expect(await (await fetch(credentials.url)).text()).toContain("<title>Sluice</title>");
  return { home, server, up, credentials };
}

test(
  "the packed package merges a task, exports a typed client, and upgrades under the lease",
  INSTALL,
  async () => {
    const sandbox = createSandbox();
    const app = dirname(sandbox.write("app/package.json", '{"type": "module"}'));
    await run(app, ["npm", "install", await pack(sandbox, ROOT, "first")]);
    const program = join(app, "node_modules/.bin/sluice");
    const { home, server, up, credentials } = await mergeWith(sandbox, program);

    const script = `import { createClient } from "sluice-agents";
    const { tasks } = await createClient(${JSON.stringify(credentials)}).call("list_tasks", {});
    console.log(tasks[0].state);`;
    expect(await run(app, [NODE, sandbox.write("app/use.js", script)])).toBe("merged");
    sandbox.write("app/use.ts", script.replace(".state", ".stat"));
    const typeCheck = run(app, [
      join(ROOT, "node_modules/.bin/tsc"),
      "--noEmit",
      "--module",
      "nodenext",
      "use.ts",
    ]);
    const { stdout } = await typeCheck.catch((error) => error);
    expect(stdout.match(/error TS.*/g)).toEqual([
      expect.stringContaining("Property 'stat' does not exist"),
    ]);

    const newer = sandbox.folder("newer");
    cpSync(join(app, "node_modules/sluice-agents"), newer, { recursive: true });
    for (const name of ["package.json", "dist/build.json"]) {
      const content = JSON.parse(readFileSync(join(newer, name), "utf8"));
      writeFileSync(
        join(newer, name),
        JSON.stringify({ ...content, scripts: {}, version: "9.0.0", digest: "newer" }),
      );
    }
    // The sandbox's configuration folder has no service in it, so a developer's own is not restarted.
    const env = { ...NPM_ENV, SLUICE_HOME: home, XDG_CONFIG_HOME: sandbox.folder("config") };
    expect(
      await run(app, [program, "upgrade", await pack(sandbox, newer, "second")], env),
    ).toContain("to 9.0.0");

    const start = () =>
      createClient(credentials).call("start_task", { project: "shop", prompt: "More" });
    await expect(start()).rejects.toMatchObject({ code: "maintenance" });
    server.kill("SIGTERM");
    await once(server, "exit");
    await up();
    expect((await start()).task.project).toBe("shop");
  },
);

test("an install from a git URL builds itself, and merges a task", INSTALL, async () => {
  const sandbox = createSandbox();
  const source = sandbox.folder("source");
  const files = (
    await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
  ).split("\0");
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(source, file));
  }
  sandbox.sh("git init -q; git add -A; git commit -qm Sluice", source);

  const app = dirname(sandbox.write("app/package.json", "{}"));
  await run(app, ["npm", "install", `git+file://${source}`]);
  await mergeWith(sandbox, join(app, "node_modules/.bin/sluice"));
});

test("deploy checks its upload in a dry run, and says that it needs a newer Node than 20", async () => {
  const sandbox = createSandbox();
  const env = { ...sandbox.env, CLOUDFLARE_CF_FETCH_ENABLED: "false" };
  const deploy = (node: string) => run(sandbox.root, [node, SLUICE, "deploy", "--dry-run"], env);
  expect(await deploy(process.execPath)).toMatch(
    /env\.WORKSPACES[^]*env\.ASSETS[^]*The dry run passed/,
  );

  const pretendOld = `Object.defineProperty(process.versions, "node", { value: "20.19.0" })`;
  const old = run(
    sandbox.root,
    [NODE, "-r", sandbox.write("old.cjs", pretendOld), SLUICE, "deploy", "--dry-run"],
    env,
  );
  await expect(old).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Node 22.19 or later"),
  });
});
