// What every kind of environment must do alike.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { USUAL_INSTALL_INPUTS } from "../../src/contract/install-inputs.ts";
import {
  disguiseBubblewrap,
  LACKS_SANDBOX,
  REFUSE_OVERLAYS,
  startConfined,
  startCounter,
} from "../support/confined.ts";
import { createSandbox, until } from "../support/sandbox.ts";

const KINDS = {
  "the sandbox": {},
  "the sandbox without overlays": {},
  "no sandbox": { wrapper: "none" },
  "a wrapper of the user's own": { wrapper: ["env", "WRAPPED={folder}"] },
};

const FILES = {
  lock: "one\n",
  "packages/own/lock": "",
  "packages/own/main": "own\n",
  "src/app": "app\n",
};

/** Enough files to be mounted, a workspace's link, and a script that knows where it was installed. */
const INSTALL = `
  find . -type f | sort > /tmp/seen-$$; mkdir -p deps/lib deps/bin; mv /tmp/seen-$$ deps/lib/seen
  for n in $(seq 250); do echo $n > deps/lib/$n; done; cp lock deps/lib/version
  ln -s ../packages/own deps/own; ln -s "$PWD/deps/lib" deps/absolute
  echo "cat $PWD/src/app" > deps/bin/app; echo small > packages/own/installed`.replaceAll(
  "/tmp/seen",
  '"$TMPDIR"/seen',
);
const LOOK =
  "cat deps/lib/version deps/own/main deps/absolute/7 packages/own/installed; sh deps/bin/app";

describe.each(
  Object.keys(KINDS).filter((kind) => !LACKS_SANDBOX || !kind.startsWith("the sandbox")),
)("in %s", (kind) => {
  async function setUp(env = {}) {
    const sandbox = createSandbox();
    if (kind.endsWith("overlays")) disguiseBubblewrap(sandbox, REFUSE_OVERLAYS);
    const counter = await startCounter();
    const host = await startConfined({ sandbox, env, ...KINDS[kind] }, { files: FILES });
    const install = (command: string, inputs = ["**/lock"]) =>
      Object.assign(host.preparation, {
        install: { command: `set -e; ${counter.hit("install")}; ${command}`, inputs },
      });
    return { host, install, counter };
  }

  test("tasks and checks share one install, and what one does to its packages reaches no other", async () => {
    const { host, install, counter } = await setUp();
    install(INSTALL);
    const expected = "one\nown\n7\nsmall\n";
    const turns = await Promise.all(
      [1, 2, 3].map((n) => host.work(`echo app-${n} > src/app; ${LOOK}`)),
    );
    expect(turns.map(({ said }) => said)).toEqual([1, 2, 3].map((n) => `${expected}app-${n}`));
    expect(host.mirror(`diff --name-only ${host.repo.tip()} ${turns[0].head}`)).toBe("src/app");

    const spoil =
      "echo spoilt >> deps/lib/version; rm deps/lib/7; echo x >> packages/own/installed; mkdir deps/added";
    await host.work(spoil, turns[0].task);
    expect((await host.work("cat deps/lib/version", turns[0].task)).said).toBe("one\nspoilt");
    expect((await host.check(`${spoil}; rm -r deps && ! test -e deps`)).passed).toBe(true);
    expect((await host.work(LOOK, turns[1].task)).said).toBe(`${expected}app-2`);
    expect((await host.check(`${LOOK}; cat deps/lib/seen`, turns[0].head)).log).toBe(
      `${expected}app-1\n./lock\n./packages/own/lock\n`,
    );

    // As a person's editor sees them.
    const outside = (task, path) => readFileSync(join(host.worktree({ id: task }), path), "utf8");
    expect(
      ["deps/lib/version", "deps/own/main"].map((path) => outside(turns[1].task, path)),
    ).toEqual(["one\n", "own\n"]);
    expect(existsSync(join(host.worktree({ id: turns[0].task }), "deps/added"))).toBe(true);
    host.sandbox.sh(
      "chmod u+w deps/lib/version; echo mine > deps/lib/version",
      host.worktree({ id: turns[2].task }),
    );
    expect((await host.check("cat deps/lib/version")).log).toBe("one\n");
    expect(counter.hits).toEqual(["install"]);
  });

  test("a changed lockfile is installed once, and a broken one still leaves its agent a turn", async () => {
    const { host, install, counter } = await setUp();
    install(`if grep broken lock; then exit 1; fi; ${INSTALL}`);
    host.preparation.setup = "cp deps/lib/version deps/set-up";
    const { task, head } = await host.work("echo two > lock");
    expect((await host.check("cat deps/set-up", head)).log).toBe("two\n");
    expect((await host.work("cat deps/set-up; echo broken > lock", task)).said).toBe("two");
    expect(counter.hits).toHaveLength(2);

    const broken = await host.work("cat deps/lib/version", task);
    expect(broken).toMatchObject({ outcome: "completed", said: "two" });
    expect(JSON.stringify([...host.workspace.transcripts.values()].at(-1))).toContain(
      "install failed",
    );
    expect(await host.check("true", broken.head)).toMatchObject({
      passed: false,
      step: "install",
      log: "broken\n",
    });
  });

  test("what an agent or `copy` puts beside the install's files is kept, and committed if it is work", async () => {
    const { host, install } = await setUp();
    install(
      "mkdir -p vendor/bundle src/made; cp lock vendor/bundle/a; cp lock src/made/b; cp lock go.sum; chmod -R a-w vendor",
    );
    host.repo.sh("echo key > src/local.key");
    Object.assign(host.repository, { checkout: host.repo.checkout });
    host.preparation.copy = ["src/local.key"];
    const { task, head } = await host.work(
      "echo mine > vendor/mine; echo more >> go.sum; echo two > lock",
    );
    expect(host.mirror(`diff --name-only ${host.repo.tip()} ${head}`)).toBe(
      "go.sum\nlock\nvendor/mine",
    );
    const look = "cat vendor/mine go.sum src/local.key vendor/bundle/a src/made/b | xargs";
    const outputs = [(await host.work(look, task)).said, (await host.check(look, head)).log.trim()];
    expect(outputs).toEqual(["mine one more key two two", "mine one more key two two"]);
  });

  test("the agent, the setup and the check get the same variables, and only the install its token", async () => {
    const token = "made-up:word";
    const { host, install } = await setUp({
      DB_HOST: "db",
      DB_AUTH: `${token}\n`,
      OTHER: "other",
      JAVA_HOME: "/opt/jdk",
      SLUICE_EXTRA: "own",
    });
    Object.assign(host.repository, { env: ["DB_*", "S*"], install_env: ["DB_AUTH"] });
    install(
      `test $DB_AUTH = ${token.replace("-", '"-"')}; echo auth=$DB_AUTH | tee registry.conf; ! grep fail lock`,
      [...USUAL_INSTALL_INPUTS, "lock"],
    );
    const show = 'echo "$DB_HOST $JAVA_HOME [$DB_AUTH$OTHER$SLUICE_EXTRA]"';
    host.preparation.setup = `${show} > by-setup`;
    const look = `${show}; cat by-setup registry.conf`;
    const expected = `db /opt/jdk []\ndb /opt/jdk []\nauth=${"*".repeat(token.length)}`;
    const { said, head } = await host.work(`${look}; echo fail > lock`);
    expect([said, (await host.check(look)).log.trim()]).toEqual([expected, expected]);
    expect((await host.check("true", head)).log).toBe("auth=[redacted]\nfail\n");
  });

  test("a check finds what its setup left in the home and the temporary folder, and is removed whole", async () => {
    const { host } = await setUp();
    host.preparation.setup = 'echo home > ~/left; echo temporary > "$TMPDIR/left"';
    expect((await host.check('cat ~/left "$TMPDIR/left"')).log).toBe("home\ntemporary\n");
    const left = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
    await until(() =>
      ["scratch", "private"].every((name) => left(join(host.home, "work", name)).length === 0),
    );
  });
});

test
  .skipIf(LACKS_SANDBOX)
  .each(["rm lock", "rm src/app", "printf 'two\\n' > lock", "chmod +x src/app"])(
  "a check that does `%s` at once has not passed",
  async (command) => {
    const host = await startConfined({}, { files: FILES });
    expect(await host.check(command)).toMatchObject({
      passed: false,
      changed: [expect.any(String)],
    });
  },
);
