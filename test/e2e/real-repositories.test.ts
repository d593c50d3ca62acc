import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox, until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

const hook = (sluice, repo, name: string, script: string) =>
  sluice.sandbox.write(join(repo.url, "hooks", name), `#!/bin/sh\n${script}\n`, 0o755);

test("a new install works beside any `includeIf gitdir:` rule", async () => {
  const sandbox = createSandbox();
  sandbox.sh("git config --global 'includeIf.gitdir:~/work/.path' ~/work.gitconfig");
  const { repo, run, sluice } = await startScripted({}, {}, { sandbox });
  await sluice.merged(await run(["touch a"]), 20_000);
  expect(repo.files()).toContain("a");
});

test("the host signs through the user's SSH agent, which no agent can reach", async () => {
  const sandbox = createSandbox();
  const socket = join(sandbox.root, "agent");
  sandbox.spawn(["ssh-agent", "-D", "-a", socket]);
  sandbox.sh(
    "ssh-keygen -q -t ed25519 -N '' -f key; echo \"zoe@example.com $(cat key.pub)\" > signers",
  );
  await until(() => sandbox.sh(`SSH_AUTH_SOCK='${socket}' ssh-add -q key; rm key; echo added`));
  const { repo, run, sluice } = await startScripted(
    null,
    {},
    { sandbox, env: { SSH_AUTH_SOCK: socket } },
  );
  const settings = {
    "user.email": "zoe@example.com",
    "gpg.format": "ssh",
    "user.signingKey": `${sandbox.root}/key.pub`,
    "commit.gpgSign": "true",
  };
  for (const [key, value] of Object.entries(settings))
    repo.sh(`git config --global ${key} '${value}'`);
  await sluice.addProject({ checkout: repo.checkout, method: "merge" }, repo);

  const before = repo.tip();
  await sluice.merged(
    await run([
      'test -z "$SSH_AUTH_SOCK" && touch a && git add a && git commit -qm Add && touch b',
    ]),
    20_000,
  );
  expect(
    repo.git(
      `-c gpg.ssh.allowedSignersFile='${sandbox.root}/signers' log --format=%G? ${before}..main`,
    ),
  ).toBe("G\nG\nG");
});

test("the remote is reached as the checkout reaches it", async () => {
  const { repo, run, sluice } = await startScripted(null);
  const ssh = sluice.sandbox.write(
    "ssh",
    '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n',
    0o755,
  );
  repo.sh(`git config core.sshCommand '${ssh}'; git config ssh.variant simple`);
  await sluice.addProject({ repo: `ssh://shop.invalid${repo.url}`, checkout: repo.checkout }, repo);
  await sluice.merged(await run(["touch a"]), 20_000);
  expect(repo.files()).toContain("a");
});

test.each([
  ["union", "true", "first\ntheirs\nmine"],
  [
    "longest",
    "git config merge.longest.driver 'test -z \"$HOST_TOKEN\" && cat %A %B | sort -u > merged && mv merged %A'",
    "first\nmine\ntheirs",
  ],
])(
  "the merge attribute %s settles a conflict with no turn spent",
  async (name, configure, merged) => {
    const files = { ".gitattributes": `log.txt merge=${name}\n`, "log.txt": "first\n" };
    const { repo, run, sluice, gate, heard } = await startScripted(
      {},
      { files },
      { env: { HOST_TOKEN: "host-token" } },
    );
    repo.sh(configure);
    const turn = gate();
    const task = await run([`${turn.wait}; echo mine >> log.txt`, "true"]);
    await turn.reached();
    repo.commit({ "log.txt": "first\ntheirs\n" });
    turn.open();
    await sluice.merged(task);
    expect([repo.read("log.txt"), heard(task, 2)]).toEqual([merged, undefined]);
  },
);

test("setup, agents and checks see the base", async () => {
  const sees = 'test "$(git rev-parse origin/main)" = "$SLUICE_BASE_SHA"';
  const check = `${sees} && test "$(git diff --name-only origin/main...HEAD)" = a`;
  const { repo, run, sluice, gate } = await startScripted({ setup: sees, check });
  const turn = gate();
  const task = await run([`${turn.wait}; ${sees} && touch a`]);
  await turn.reached();
  repo.commit({ later: "" });
  turn.open();
  await sluice.merged(task);
  expect(repo.files()).toEqual(["README.md", "a", "later"]);
});

describe("a push that the remote refuses", () => {
  const noBigFile = `while read old new ref; do
    ! git log --format= --name-only $new --not --all 2>/dev/null | grep -q big.bin || { echo No big.bin here; exit 1; }
  done`;

  test.each(["git rm -q big.bin; git commit -q --amend --no-edit", "rm big.bin"])(
    "for its content is mended by `%s`",
    async (mend) => {
      const { repo, run, sluice, heard } = await startScripted();
      hook(sluice, repo, "pre-receive", noBigFile);
      const task = await run(["touch a big.bin", mend]);
      await sluice.merged(task, 20_000);
      expect(heard(task, 2)).toContain("No big.bin here");
      expect(repo.files()).toEqual(["README.md", "a"]);
    },
  );

  test("whatever its content is the owner's, and wakes no agent", async () => {
    const { repo, run, sluice, heard, waiting, approve } = await startScripted();
    hook(sluice, repo, "pre-receive", "echo This repository is archived; exit 1");
    const task = await run(["touch a"]);
    expect((await waiting(task, "push")).detail).toContain("This repository is archived");
    hook(sluice, repo, "pre-receive", "true");
    await approve(task, "push");
    await sluice.merged(task);
    expect(heard(task, 2)).toBeUndefined();
  });

  test("of one task's candidate is one ask, and other tasks merge meanwhile", async () => {
    const { repo, run, sluice } = await startScripted();
    const refuseFileA = `while read old new ref; do case $ref in */land/*)
      ! git cat-file -e $new:a 2>/dev/null || { echo Not that file in $ref; exit 1; };; esac; done`;
    hook(sluice, repo, "pre-receive", refuseFileA);
    const refused = await run(["touch a"]);
    expect(await sluice.held(refused, /Not that file/)).toContain("in refs/heads/sluice/land/* ");
    await sluice.merged(await run(["touch b"]));

    const { asks } = await sluice.call("list_asks", {});
    expect(asks).toMatchObject([{ detail: expect.stringContaining("Not that file") }]);
    hook(sluice, repo, "pre-receive", "true");
    await sluice.call("answer_ask", { ask: asks[0].id, answer: "approve" });
    await sluice.merged(refused);
    expect(repo.files()).toEqual(["README.md", "a", "b"]);
  });
});

describe("`init`", () => {
  test.each([
    ["receive.advertiseAtomic false", "atomic"],
    ["receive.denyDeletes true", "would not delete"],
    ["receive.denyNonFastForwards true", "would not force-push"],
  ])("names a remote with %s", async (setting, cause) => {
    const { repo, sluice } = await startScripted(null);
    repo.commit({ second: "" });
    repo.git(`config ${setting}`);
    expect(await sluice.cli(["init"], { cwd: repo.checkout })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect((await sluice.call("list_projects", {})).projects).toEqual([]);
  });

  test("names the hooks that will not run, and leaves nothing at the remote", async () => {
    const { repo, sluice } = await startScripted(null);
    sluice.sandbox.write(join(repo.checkout, ".git/hooks/pre-push"), "#!/bin/sh\n", 0o755);
    expect(await sluice.cli(["init"], { cwd: repo.checkout })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("(pre-push)"),
    });
    expect(repo.branches()).toEqual(["main"]);
  });
});

test("open tasks follow a base that is renamed", async () => {
  const { repo, run, sluice, waiting, approve, gate } = await startScripted(
    { merge: "manual" },
    { base: "master" },
  );
  const turn = gate();
  const [approved, running] = [await run(["touch a"]), await run([`${turn.wait}; touch b`])];
  await Promise.all([waiting(approved), turn.reached()]);
  repo.git("branch -m master main");
  await approve(approved);
  const late = await run(["touch c"]);
  turn.open();
  await sluice.held(approved, /no branch master/);

  await sluice.call("update_project", { project: "shop", base: "main" });
  for (const task of [running, late]) await approve(task);
  for (const task of [approved, running, late]) await sluice.merged(task);
  expect([repo.files("main"), repo.branches().includes("master")]).toEqual([
    ["README.md", "a", "b", "c"],
    false,
  ]);
});

test.each([
  ["its HEAD is emptied", ": > HEAD"],
  ["its config is garbled", "echo '[core]\n[' > config"],
  [
    "locks are left",
    "for ref in $(find refs -type f); do touch $ref.lock; done; touch packed-refs.lock",
  ],
  ["its refs are emptied", "for ref in $(find refs -type f); do : > $ref; done"],
  [
    "its objects are emptied",
    "for object in $(find objects -type f); do rm -f $object; touch $object; done",
  ],
  ["it is deleted", "rm -rf $PWD"],
])("a mirror is mended when %s, with no turn spent and no work lost", async (_, damage) => {
  const { repo, run, sluice, waiting, heard } = await startScripted();
  const task = await run(["echo unpublished > a; echo BLOCKED: Go on?", "touch b"]);
  const ask = await waiting(task, "blocked");
  repo.commit({ later: "" });
  sluice.sandbox.sh(`cd host/mirrors/*.git; ${damage}`, sluice.home);
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });

  await sluice.merged(task, 30_000);
  expect([repo.files(), heard(task, 3)]).toEqual([["README.md", "a", "b", "later"], undefined]);
});

describe("a full disk", () => {
  const write =
    process.platform === "linux"
      ? "cat README.md > /dev/full"
      : "{ echo 'cat: stdout: No space left on device' >&2; false; }";
  const whileFull = (flag: string) => `if [ -e '${flag}' ]; then ${write} || exit 1; fi`;

  test.each(["check", "setup", "agent"])(
    "in the %s is named, and nobody is blamed",
    async (step) => {
      const sandbox = createSandbox();
      const flag = sandbox.write("full", "");
      const policy = step === "agent" ? {} : { [step]: whileFull(flag) };
      const { run, sluice, events } = await startScripted(policy, {}, { sandbox });
      const task = await run(
        Array(5).fill(`${step === "agent" ? whileFull(flag) : "true"}; touch a`),
      );
      await sluice.held(task, /disk is full\. Free some space/);

      sandbox.sh("rm full");
      await sluice.merged(task);
      expect([await events("gate_failed"), await events("launch_failed")]).toEqual([[], []]);
    },
  );
});
