import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  disguiseBubblewrap,
  IS_LINUX,
  LACKS_SANDBOX,
  REFUSE_OVERLAYS,
  startConfined,
} from "../support/confined.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until } from "../support/sandbox.ts";

async function setUp(settings = {}) {
  const host = await startConfined(settings);
  const neighbour = await host.work("touch theirs");
  const files = {
    key: host.sandbox.write("user/.ssh/id_test", "a test's key"),
    state: host.sandbox.write(join(host.home, "credentials.json"), "{}"),
    worktree: join(host.worktree({ id: neighbour.task }), "theirs"),
    remote: join(host.repo.url, "HEAD"),
    process: `/proc/${host.process.pid}/cmdline`,
  };
  const looks = Object.entries(files).map(
    ([name, path]) => `! cat ${path} > /dev/null 2>&1 || printf '${name} '`,
  );
  return { host, files, lookAround: `${looks.join("; ")}; echo and nothing else` };
}

test('with "none" an agent can read all that the user can, and doctor says so', async () => {
  const { host, lookAround } = await setUp({ wrapper: "none" });
  expect((await host.work(lookAround)).said).toMatch(/^key state worktree remote /);
  expect(host.workspace.syncs[0].machine.isolation).toBe("cooperative");
  expect((await host.cli(["doctor"])).stdout).toContain("there is no sandbox");
});

test("a wrapper of the user's own gets the folder, and doctor notices that it hides nothing", async () => {
  const host = await startConfined({ wrapper: ["env", "WRAPPED={folder}"] });
  const { said, task } = await host.work("echo $WRAPPED");
  expect(said).toBe(host.worktree({ id: task }));
  expect((await host.cli(["doctor"])).stdout).toContain("does not hide the host's state");
});

describe.skipIf(LACKS_SANDBOX)("by default", () => {
  test("an agent, its hooks, the install, the setup and the check see only their own folder", async () => {
    const { host, lookAround } = await setUp();
    expect(host.workspace.syncs[0].machine.isolation).toBe("isolated");
    expect((await host.cli(["doctor"])).stdout).toContain("hides the host's state");

    Object.assign(host.preparation, {
      install: { command: `(${lookAround}) > by-install`, inputs: ["none"] },
      setup: `(${lookAround}) > by-setup`,
    });
    const hook = `printf '%s\\n' '#!/bin/sh' "(${lookAround}) > by-hook; git add by-hook" > .git/hooks/pre-commit`;
    const { outcome, head } = await host.work(
      `(${lookAround}) > by-agent; git add -f by-install by-setup; ${hook}; chmod +x .git/hooks/pre-commit; sluice --version`,
    );
    expect(outcome).toBe("completed");
    for (const file of ["by-install", "by-setup", "by-agent", "by-hook"])
      expect(host.mirror(`show ${head}:${file}`)).toBe("and nothing else");
    expect((await host.check(lookAround, head)).log).toBe("and nothing else\n");
  });

  test("neither an agent nor a check changes anything outside its folder", async () => {
    const { host, files } = await setUp();
    const outside = host.sandbox.folder("shown");
    host.configure({ expose: [outside] });
    const fresh = [
      join(host.sandbox.env.HOME, "planted"),
      join(host.sandbox.root, "planted"),
      join(outside, "planted"),
    ];
    const refused = [
      "../planted",
      files.worktree,
      files.state,
      '"$(cat .git/objects/info/alternates)/planted"',
      '"$(command -v sluice)"',
    ];
    const script = [
      ...[...fresh, files.key, files.remote].map((path) => `(echo planted > ${path}) 2> /dev/null`),
      ...refused.map((path) => `(echo planted >> ${path}) 2> /dev/null && echo ${path}`),
      "echo done",
    ].join("; ");
    expect([(await host.work(script)).said, (await host.check(script)).log.trim()]).toEqual([
      "done",
      "done",
    ]);
    expect(fresh.filter(existsSync)).toEqual([]);
    expect([files.key, files.remote].map((path) => readFileSync(path, "utf8"))).toEqual([
      "a test's key",
      "ref: refs/heads/main\n",
    ]);
  });

  test("a read-only command cannot write, and a stopped one leaves no process", async () => {
    const host = await startConfined();
    const refused = await host.work("touch a", undefined, { permission_mode: "plan" });
    expect(refused.error).toMatch(/Read-only file system|not permitted/);

    const prompt = `${IS_LINUX ? "env -i setsid " : ""}sleep 600 & touch a; sleep 600`;
    const launch = host.workspace.assign(host.launchSpec("sh", { prompt }));
    await until(() => existsSync(join(host.worktree(host.task), "a")));
    await host.workspace.deliver(launch, { stop: "now" });
    expect((await host.workspace.result(launch)).outcome).toBe("stopped");
    expect(host.sandbox.processes()).toEqual([]);
  });

  test("toolchains, registries and the git identity come from the home, and their secrets do not", async () => {
    const sandbox = createSandbox();
    const home = sandbox.env.HOME;
    const tool = (path: string, script: string) =>
      sandbox.write(`user/${path}`, `#!/bin/sh\n${script}\n`, 0o755);
    tool(".cargo/bin/made-up-cargo", 'cat "$RUSTUP_HOME/toolchains/stable"');
    tool(".pyenv/shims/made-up-python", `exec ${home}/.pyenv/versions/3/bin/python`);
    tool(".pyenv/versions/3/bin/python", "echo python");
    tool("apps/linked/bin/linked", `cat ${home}/apps/linked/lib/part`);
    symlinkSync(
      join(home, "apps/linked/bin/linked"),
      join(sandbox.folder("user/.local/bin"), "linked"),
    );
    const agent = tool("scripts/agent.sh", 'eval "$(tail -n 1)"');
    for (const [path, text] of Object.entries({
      ".rustup/toolchains/stable": "rust\n",
      "apps/linked/lib/part": "linked\n",
      ".cargo/credentials.toml": "hidden",
      "scripts/notes": "hidden",
      ".local/share/keyrings/login": "hidden",
      ".npmrc":
        "\uFEFFregistry=http://registry.test/\r\n//registry.test/:_authToken=hidden\r\n//other.test/:_authToken=${NPM_TOKEN}\r\n",
      ".m2/settings.xml":
        "<settings><servers>\n<server><id>\nhidden</id></server>\n</servers><mirrors/></settings>",
      ".gitconfig":
        "[user]\nname = Una Owner\nemail = una@example.com\n[core]\nexcludesFile = ~/ignores\n[http]\nextraHeader = hidden\n",
      ignores: "*.swp\n",
    }))
      sandbox.write(`user/${path}`, text);
    const PATH =
      [".cargo/bin", ".pyenv/shims", ".local/bin"].map((path) => `${home}/${path}:`).join("") +
      sandbox.env.PATH;
    const host = await startConfined({ sandbox, env: { PATH }, profiles: { sh: `sh ${agent}` } });

    const look = `made-up-cargo; made-up-python; linked; grep -c 'registry=\\|NPM_TOKEN' ~/.npmrc; cat ~/.m2/settings.xml; echo; (cd; git config user.name); grep -rls hidden ~/ ${home}/; touch a.swp; git status --short`;
    const expected = "rust\npython\nlinked\n2\n<settings><mirrors/></settings>\nUna Owner";
    expect([(await host.work(look)).said, (await host.check(look)).log.trim()]).toEqual([
      expected,
      expected,
    ]);
  });

  test("a submodule that the base names is fetched with the user's rights, and one that an agent adds is not", async () => {
    const host = await startConfined();
    const [library, secret] = ["library", "secret"].map((name) =>
      createRepository(host.sandbox, { name }),
    );
    host.repo.sh(
      `git -c protocol.file.allow=always submodule -q add ${library.url} library; git commit -qm Add; git push -q origin main`,
    );
    const { said, head } = await host.work(
      `cat library/README.md; git config -f .gitmodules submodule.s.path s; git config -f .gitmodules submodule.s.url ${secret.url}; mkdir s; git update-index --add --cacheinfo 160000,${secret.tip()},s`,
    );
    expect(said).toBe("# Shop");
    expect(await host.check("cat s/README.md", head)).toMatchObject({
      passed: false,
      step: "setup",
    });
  });

  test("an agent's repository cannot lend the host a hidden one", async () => {
    const host = await startConfined();
    const hidden = createRepository(host.sandbox, { name: "hidden", files: { secret: "private" } });
    const commit = `printf 'tree %s\\nparent %s\\nparent ${hidden.tip()}\\nauthor a <a> 1 +0000\\ncommitter a <a> 1 +0000\\n\\nx\\n' $(git rev-parse HEAD^{tree} HEAD)`;
    const { outcome } = await host.work(
      `echo ${hidden.url}/objects >> .git/objects/info/alternates; ${commit} | git hash-object -w -t commit --stdin > .git/$(git symbolic-ref HEAD).new; mv .git/$(git symbolic-ref HEAD).new .git/$(git symbolic-ref HEAD)`,
    );
    expect(outcome).toBe("completed");
    expect(() => host.mirror(`cat-file -e ${hidden.tip()}`)).toThrow("cat-file");
  });

  test("a variable that loads libraries takes effect only inside, and `git fetch` works there", async () => {
    const host = await startConfined({ env: { LD_LIBRARY_PATH: "/opt/none/lib:" } });
    Object.assign(host.repository, { env: ["LD_*"] });
    const look =
      "echo $LD_LIBRARY_PATH; git fetch -q origin && git fetch -q origin main && git rev-parse FETCH_HEAD origin/main";
    const expected = ["/opt/none/lib:", host.repo.tip(), host.repo.tip()].join("\n");
    const { said, head } = await host.work(`echo text > libcap.so.2; ${look}`);
    expect([said, (await host.check(look, head)).log.trim()]).toEqual([expected, expected]);
  });

  test("links that a commit or an agent leaves lead the host nowhere", async () => {
    const host = await startConfined({}, { files: { lock: "one" } });
    const target = host.sandbox.folder("user/target");
    host.sandbox.write("user/target/tool", "mine");
    const command =
      'mkdir -p env/bin; for n in $(seq 250); do touch env/$n; done; echo "$PWD" > env/bin/tool; echo "$PWD" > env/tool';
    host.repo.sh(`ln -s ${target} env; git add env; git commit -qm Link; git push -q origin main`);
    Object.assign(host.preparation, { install: { command, inputs: ["lock"] } });
    const { task } = await host.work(
      `echo two > lock; mv .git/info .git/old; ln -s ${target} .git/info`,
    );
    await host.work("true", task);
    await host.check("true");
    expect(host.sandbox.sh("ls -A; cat tool", target)).toBe("tool\nmine");
  });

  describe.each(["with", "without"])("%s overlays, caches", (mode) => {
    const start = () => {
      const sandbox = createSandbox();
      if (mode === "without") disguiseBubblewrap(sandbox, REFUSE_OVERLAYS);
      return startConfined({ sandbox }, { files: { lock: "one", after: "" } });
    };
    const leave = (name: string) => `touch ~/.npm/${name}`;
    const LIST = "echo $(ls ~/.npm/)";

    test("persist for a project's agents, and for its checks once their tree has landed", async () => {
      const host = await start();
      const { head } = await host.work(`${leave("by-agent")}; echo '${leave("by-check")}' > after`);
      expect((await host.work(LIST)).said).toBe("by-agent");
      const check = async (...more: string[]) =>
        (await host.check(`${LIST}; sh ./after`, ...more)).log;
      expect([await check(head), await check()]).toEqual(["\n", "\n"]);

      host.mirror(`push -q ${host.repo.url} ${head}:refs/heads/stacked`);
      expect(await check(head, "stacked")).toBe("\n");
      host.mirror(`push -q ${host.repo.url} ${head}:main`);
      const spoiling = host.repo.commit({ after: "rm ~/.npm/by-check" }, { branch: "spoiling" });
      expect([await check(spoiling), await check()]).toEqual(["by-check\n", "by-check\n"]);
      expect((await host.check(LIST)).log).toBe("\n");
    });

    test("pass from the base's install to later ones, and from an agent's to none", async () => {
      const host = await start();
      Object.assign(host.preparation, {
        install: { command: leave("$(cat lock)"), inputs: ["lock"] },
      });
      const second = await host.work(`${LIST}; ${leave("by-agent")}; echo two > lock`);
      expect([second.said, (await host.check(LIST, second.head)).log]).toEqual([
        "one",
        "one two\n",
      ]);
      const third = await host.work(`${LIST}; echo three > lock`);
      expect([third.said, (await host.check(LIST, third.head)).log]).toEqual([
        "one",
        "one three\n",
      ]);
    });
  });

  test("the store keeps what is in use and the newest of the rest, and gc frees that", async () => {
    const host = await startConfined({ max_cache_mb: 2.5 }, { files: { lock: "0" } });
    Object.assign(host.preparation, {
      install: { command: "head -c 1000000 /dev/zero > big; cp lock made", inputs: ["lock"] },
    });
    await host.work("true");
    for (const lock of ["1", "2", "3"]) await host.check("true", host.repo.commit({ lock }));
    const stored = () =>
      host.sandbox.sh(
        "for f in host/store/*/files/made; do cat $f; echo; done | sort | xargs",
        host.home,
      );
    await until(() => stored() === "0 3");
    await until(async () =>
      /Would remove[^]*Installed packages/.test((await host.cli(["gc", "--dry-run"])).stdout),
    );
    expect(stored()).toBe("0 3");
    expect((await host.cli(["gc"])).stdout.replace(/\s+/g, " ")).toMatch(
      /in use by 1 checkout.*Freed 1(\.\d)? MB/,
    );
    expect(stored()).toBe("0");
  });
});
