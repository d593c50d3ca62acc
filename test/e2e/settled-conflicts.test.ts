import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LACKS_SANDBOX, startConfined } from "../support/confined.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import type { Files } from "../support/repository.ts";
import { createSandbox, type Sandbox, until, waitForFile } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

const LOCK = "package-lock.json";
const VERSIONS = ["1.0.0", "1.1.0", "1.2.0"];
const ADD = "npm install --package-lock-only --ignore-scripts --no-audit";
const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

type Versions = Record<string, string>;

/** A registry that has three versions of any name, and the files of a project that uses it. */
async function startRegistry(sandbox: Sandbox) {
  const packed = new Map<string, Buffer>();
  function pack(name: string, version: string): Buffer {
    const key = `${name}-${version}`;
    if (!packed.has(key)) {
      sandbox.write(`${key}/package/package.json`, json({ name, version }));
      sandbox.sh(`tar -czf ${key}.tgz -C ${key} package`);
      packed.set(key, readFileSync(join(sandbox.root, `${key}.tgz`)));
    }
    return packed.get(key);
  }
  const distOf = (name: string, version: string) => ({
    tarball: `${url}/${name}/${version}.tgz`,
    integrity: `sha512-${createHash("sha512").update(pack(name, version)).digest("base64")}`,
  });
  const hits: string[] = [];
  const { url } = await serveOnLoopback((request, response) => {
    const [, name, file] = request.url.split("/");
    if (name === "ran") return void response.end(String(hits.push(file)));
    if (file) return void response.end(pack(name, file.replace(".tgz", "")));
    const versions = VERSIONS.map((version) => [
      version,
      { name, version, dist: distOf(name, version) },
    ]);
    response.end(json({ name, versions: Object.fromEntries(versions) }));
  });
  const hit = (name: string) => `curl -fsS ${url}/ran/${name} > /dev/null`;

  /** New names sort first: far apart in the manifest's two lists, and side by side in the lockfile. */
  function project(added: Versions = {}, addedForTests: Versions = {}): Files {
    const [runtime, dev] = [
      { ...added, yam: added.yam ?? "1.0.0" },
      { ...addedForTests, zest: "1.0.0" },
    ];
    const ranges = (versions: Versions) =>
      Object.fromEntries(Object.keys(versions).map((name) => [name, "^1.0.0"]));
    const root = { name: "shop", dependencies: ranges(runtime), devDependencies: ranges(dev) };
    const entries = Object.entries({ ...runtime, ...dev })
      .sort(([one], [other]) => one.localeCompare(other))
      .map(([name, version]) => {
        const { tarball: resolved, integrity } = distOf(name, version);
        return [
          `node_modules/${name}`,
          { version, resolved, integrity, dev: name in dev || undefined },
        ];
      });
    const packages = {
      "": { name: "shop", hasInstallScript: true, ...root },
      ...Object.fromEntries(entries),
    };
    return {
      ".npmrc": `registry=${url}/\nupdate-notifier=false\n`,
      "package.json": json({
        ...root,
        scripts: { prepare: hit("script"), preinstall: hit("script") },
      }),
      [LOCK]: json({ name: "shop", lockfileVersion: 3, requires: true, packages }),
    };
  }
  return { project, hits, hit };
}

/** Puts a script before the machine's npm, which it finds in `$real`. */
function disguiseNpm(sandbox: Sandbox, script: string): void {
  const real = sandbox.sh("command -v npm");
  sandbox.write("bin/npm", `#!/bin/sh\nreal='${real}'\n${script}\n`, 0o755);
}

function versionsIn(lockfile: string): Versions {
  const entries = Object.entries<{ version: string }>(JSON.parse(lockfile).packages).slice(1);
  return Object.fromEntries(
    entries.map(([path, { version }]) => [path.split("/").at(-1), version]),
  );
}

async function startShop(policy = {}) {
  const sandbox = createSandbox();
  const registry = await startRegistry(sandbox);
  const shop = await startScripted(policy, { files: registry.project() }, { sandbox });
  let drafts = 0;
  /** A turn that writes these files. */
  const writing = (files: Files) =>
    Object.entries(files)
      .map(([path, text]) => `cp '${sandbox.write(`drafts/${++drafts}`, text)}' ${path}`)
      .join("\n");

  /** The base moves while the task's first turn runs. A second turn never ends. */
  async function collide(ofTask: Files, ofBase: Files) {
    const [first, second] = [shop.gate(), shop.gate()];
    const task = await shop.run([`${writing(ofTask)}\n${first.wait}`, second.wait]);
    await first.reached();
    shop.repo.commit(ofBase);
    first.open();
    return { task, sentBack: () => second.reached().then(() => shop.heard(task, 2)) };
  }
  return { ...shop, ...registry, sandbox, writing, collide };
}

describe("a conflict in a lockfile", () => {
  test("two tasks that each add a package merge with one turn each", async () => {
    const checked = "git rev-parse HEAD^{tree} >> $HOME/checked";
    const { sluice, repo, sandbox, run, gate, heard, hits, events } = await startShop({
      check: checked,
    });
    const gates = [gate(), gate()];
    const tasks = [
      await run([`${ADD} apple@1.1.0; ${gates[0].wait}`]),
      await run([`${ADD} --save-dev berry@1.0.0; ${gates[1].wait}`]),
    ];
    for (const each of gates) await each.reached();
    for (const each of gates) each.open();
    for (const task of tasks) await sluice.merged(task);

    expect(tasks.map((task) => heard(task, 2))).toEqual([undefined, undefined]);
    expect(await events("task_rebased")).toHaveLength(1);
    expect(versionsIn(repo.read(LOCK))).toMatchObject({ apple: "1.1.0", berry: "1.0.0" });
    expect(sandbox.sh("cat $HOME/checked")).toContain(repo.git("rev-parse main^{tree}"));
    expect(hits).toEqual([]);
    sandbox.sh(`git clone -q '${repo.url}' fresh`);
    const cwd = join(sandbox.root, "fresh");
    const ci = sandbox.spawn(["npm", "ci", "--ignore-scripts", "--no-audit"], { cwd });
    expect(await once(ci, "exit")).toEqual([0, null]);
    expect(existsSync(join(cwd, "node_modules/berry/package.json"))).toBe(true);
  });

  test("goes to the agent if the manifest conflicts too", async () => {
    const { sandbox, project, collide, hit, hits } = await startShop();
    disguiseNpm(sandbox, hit("npm"));
    const { sentBack } = await collide(project({ apple: "1.0.0" }), project({ berry: "1.0.0" }));
    expect(await sentBack()).toContain("package.json");
    expect(hits).toEqual([]);
  });

  test.for([
    ["fails", "exit 1"],
    ["is missing", "exec no-such-program"],
    ["leaves the conflict", "exit 0"],
  ])("goes to the agent after one try if the tool %s", async ([, script]) => {
    const { sandbox, project, collide, hit, hits } = await startShop();
    disguiseNpm(sandbox, `${hit("npm")}; ${script}`);
    const { sentBack } = await collide(
      project({ apple: "1.0.0" }),
      project({}, { berry: "1.0.0" }),
    );
    expect(await sentBack()).toContain(LOCK);
    expect(hits).toEqual(["npm"]);
  });

  test("goes to the agent if no machine is of the project's kind", async () => {
    const shop = await startShop({ merge: "manual" });
    const { sluice, repo, project, hit, hits } = shop;
    disguiseNpm(shop.sandbox, hit("npm"));
    const second = shop.gate();
    const task = await shop.run([shop.writing(project({ apple: "1.0.0" })), second.wait]);
    await shop.waiting(task);
    await sluice.call("update_project", { project: "shop", runs_on: "another-kind" });
    repo.commit(project({}, { berry: "1.0.0" }));
    await shop.approve(task);
    await second.reached();
    expect(shop.heard(task, 2)).toContain(LOCK);
    expect(hits).toEqual([]);
  });

  test("an approval outlasts it only if the task adds the same lines", async () => {
    const { sluice, repo, project, run, writing, waiting, approve } = await startShop({
      merge: "manual",
    });
    const same = await run([writing(project({ apple: "1.0.0" }))]);
    await waiting(same);
    repo.commit(project({}, { berry: "1.0.0" }));
    await approve(same);
    await sluice.merged(same);

    const both = project({ acorn: "1.0.0", apple: "1.0.0", yam: "1.1.0" }, { berry: "1.0.0" });
    const other = await run([writing(both)]);
    const asked = await waiting(other);
    // The base takes over one of its two changes.
    const tip = repo.commit(
      project({ apple: "1.0.0", yam: "1.1.0" }, { almond: "1.0.0", berry: "1.0.0" }),
    );
    await approve(other);
    await until(async () => (await waiting(other)).id !== asked.id);
    expect(repo.tip()).toBe(tip);
    await approve(other);
    await sluice.merged(other);
    expect(Object.keys(versionsIn(repo.read(LOCK)))).toEqual(
      expect.arrayContaining(["acorn", "almond"]),
    );
  });
});

describe.skipIf(LACKS_SANDBOX)("regenerating a lockfile in the sandbox", () => {
  async function startHost(env: Record<string, string> = {}, shape = (files: Files) => files) {
    const sandbox = createSandbox();
    const registry = await startRegistry(sandbox);
    const host = await startConfined({ sandbox, env }, { files: shape(registry.project()) });
    const { repo, repository, workspace } = host;
    const fork = repo.tip();

    async function refresh(ofTask: Files[], ofBase: Files, more = {}) {
      for (const files of ofTask) repo.commit(shape(files), { branch: "task" });
      repo.commit(shape(ofBase));
      const { outcome } = await workspace.perform({
        kind: "refresh",
        repository,
        base: "main",
        head: { sha: repo.tip("task"), branch: "task" },
        method: "rebase",
        forks: [fork],
        judged_from: fork,
        ...more,
      });
      return outcome;
    }
    const { project } = registry;
    const addBoth = (more = {}) =>
      refresh([project({ apple: "1.0.0" })], project({}, { berry: "1.0.0" }), more);
    return { ...host, ...registry, sandbox, refresh, addBoth };
  }
  const CONFLICT = { state: "conflict", files: [LOCK] };

  test("the tool sees neither the user's files nor the install's token, and runs no script", async () => {
    const { sandbox, repository, repo, addBoth, hit, hits } = await startHost({
      NPM_TOKEN: "made-up",
    });
    Object.assign(repository, { env: ["NPM_*"], install_env: ["NPM_TOKEN"] });
    const diary = sandbox.write("user/diary", "private");
    disguiseNpm(
      sandbox,
      `test -e '${diary}' || ${hit("no-diary")}; test -n "$NPM_TOKEN" || ${hit("no-token")}; exec "$real" "$@"`,
    );
    expect(await addBoth({ method: "merge" })).toMatchObject({ state: "refreshed" });
    expect(hits).toEqual(["no-diary", "no-token"]);
    expect(repo.git("rev-parse task^2")).toBe(repo.tip());
  });

  test("a rebase of several commits keeps the pins of both sides, and CRLF, in a subfolder", async () => {
    const shape = (files: Files) =>
      Object.fromEntries(
        Object.entries(files).map(([path, text]) => [
          `web app/${path}`,
          text.replaceAll("\n", "\r\n"),
        ]),
      );
    const { repo, project, refresh } = await startHost({}, shape);
    const commits = [project({ apple: "1.0.0" }), project({ apple: "1.0.0", yam: "1.1.0" })];
    const outcome = await refresh(commits, project({}, { berry: "1.1.0" }));
    expect(outcome).toMatchObject({ state: "refreshed", facts: { conflicts: [], flaws: [] } });
    const made = repo.read(`web app/${LOCK}`, "task");
    expect(versionsIn(made)).toEqual({
      apple: "1.0.0",
      berry: "1.1.0",
      yam: "1.1.0",
      zest: "1.0.0",
    });
    expect(made).not.toMatch(/[^\r]\n/);
    expect(repo.git("rev-parse task^")).toBe(repo.tip());
  });

  test("two pins of one package stay a conflict", async () => {
    const { project, refresh } = await startHost();
    expect(await refresh([project({ yam: "1.1.0" })], project({ yam: "1.2.0" }))).toEqual(CONFLICT);
  });

  test.for([
    ["an address of its own", "https://mirror.example/"],
    ["a secret", `ghp_${"aBcDeFgHiJkLmNoPqRsTuVwXyZ".repeat(2).slice(3, 39)}`],
  ])("nothing is pushed if the tool writes %s", async ([, value]) => {
    const { sandbox, repo, project, addBoth } = await startHost();
    const merged = project({ apple: "1.0.0" }, { berry: "1.0.0" })[LOCK];
    disguiseNpm(
      sandbox,
      `cat > ${LOCK} <<'END'\n${merged.replace("{", `{\n  "note": "${value}",`)}END`,
    );
    expect(await addBoth()).toEqual(CONFLICT);
    expect(repo.read(LOCK, "task")).not.toContain(value);
  });
});

test("`merge=union` settles a conflict with no turn, also within one train", async () => {
  const sandbox = createSandbox();
  const [log, go] = [sandbox.write("checked", ""), join(sandbox.root, "go")];
  // Only a candidate holds `newer`. The first is held, so that the other tasks line up behind it.
  const check = `if [ -e newer ]; then echo $(cat NEWS) >> '${log}'; ${waitForFile(go)}; fi`;
  const files = { ".gitattributes": "NEWS merge=union\n", NEWS: "old\n" };
  const policy = { check, merge: "manual", max_candidates: 1 };
  const { sluice, repo, run, waiting, heard } = await startScripted(policy, { files }, { sandbox });
  const tasks = [];
  for (const line of ["apple", "berry", "cherry"]) tasks.push(await run([`echo ${line} >> NEWS`]));
  for (const task of tasks) await waiting(task);
  repo.commit({ newer: "" });
  for (const task of tasks) {
    await sluice.call("arm", { task: task.id });
    await sluice.waitFor(task, "landing");
    await until(() => readFileSync(log, "utf8"));
  }
  sandbox.write(go, "");

  for (const task of tasks) await sluice.merged(task);
  expect(readFileSync(log, "utf8")).toBe("old apple\nold apple berry cherry\n");
  expect(repo.read("NEWS")).toBe("old\napple\nberry\ncherry");
  expect(tasks.filter((task) => heard(task, 2))).toEqual([]);
});
