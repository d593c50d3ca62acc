import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/root.js";
import { lacksGitea, startGitea } from "../support/gitea.ts";
import { createSandbox } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

const PACKAGES = join(ROOT, "test/agents/node_modules");
const COMMITLINT = `${PACKAGES}/.bin/commitlint`;
const FILES = {
  ".husky/commit-msg": `${COMMITLINT} --edit "$1"\n`,
  ".commitlintrc.json": JSON.stringify({
    extends: [`${PACKAGES}/@commitlint/config-conventional/lib/index.js`],
  }),
  ".gitea/pull_request_template.md": "## What\n\n## How it was tested\n",
};
const describe = (input: object) => `sluice call describe_change '${JSON.stringify(input)}'`;

test.skipIf(lacksGitea)(
  "with commitlint and a template, the commit and the pull request are as its maintainers want",
  async () => {
    const sandbox = createSandbox();
    const gitea = await startGitea(sandbox, { files: FILES });
    const { repo, forge, env } = gitea;
    const { sluice, run, heard } = await startScripted(null, { name: "unused" }, { sandbox, env });
    await sluice.addProject({ forge, settle_seconds: 0 }, repo);
    const pull_body = "## What\n\nCoupons.\n\n## How it was tested\n\nBy the check.";
    const task = await run(
      [
        "touch coupons.js; git add -A; git commit -qm 'Added coupons'",
        describe({ title: "feat(cart): add coupons", body: "Fixes #12", pull_body }),
      ],
      { name: "coupons" },
    );
    await sluice.merged(task, 100_000);

    expect(heard(task, 2)).toContain("type may not be empty");
    const message = repo.git("log -1 --format=%B main");
    expect(message).toBe(`feat(cart): add coupons (#1)\n\nFixes #12\n\nSluice-Task: ${task.id}`);
    expect(
      sandbox.sh(`${COMMITLINT} --verbose < ${sandbox.write("message", message)}`, repo.checkout),
    ).toContain("0 problems");
    expect(await gitea.pulls()).toMatchObject([
      {
        merged: true,
        title: "feat(cart): add coupons",
        body: expect.stringMatching(new RegExp(`^${pull_body}`)),
      },
    ]);
  },
);

test("the user's own hook judges each commit that a rebase lands, and a hook that cannot run is no pass", async () => {
  const { sluice, run, repo, heard, waiting } = await startScripted({ method: "rebase" });
  const hook = (script: string) =>
    repo.sh(`cp ${sluice.sandbox.write("hook", `#!/bin/sh\n${script}\n`)} .git/hooks/commit-msg`);
  hook('! grep -q wip "$1"');
  const task = await run([
    "touch a; git add a; git commit -qm 'Add a'; touch b; git add b; git commit -qm wip",
    "git commit -q --amend -m 'Add b'",
  ]);
  await sluice.merged(task);
  expect([heard(task, 2), repo.git("log -2 --format=%s main")]).toEqual([
    expect.stringContaining("That was for: wip"),
    "Add b\nAdd a",
  ]);

  hook("no-such-linter");
  expect((await waiting(await run(["touch c"]), "gate")).detail).toContain("could not be run");
});

test("a commit that only says wip gives the change no message, though its footer stays", async () => {
  const { sluice, run, repo } = await startScripted();
  const task = await run([
    "touch a; git add a; git commit -qm wip -m 'Fixes #7'; touch b; git add b; git commit -qm 'Add coupons'",
  ]);
  await sluice.merged(task);
  expect(repo.git("log -1 --format=%B main")).toMatch(/^Add coupons\n\nFixes #7\n/);
});
