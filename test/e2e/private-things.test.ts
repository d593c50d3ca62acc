import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

// Put together here, so that no scanner takes this file for a leak.
const KEY = `${"ghp"}_${"a1".repeat(18)}`;
const AWS_ID = `${"AKIA"}Q3EGUHZ7M2XK4TBD`;
const DATABASE = `${"postgres"}://shop:Zq8r2Lx0pW@db.internal.acme.io:5432/shop`;

/** Everything that was ever pushed, reachable or not, and the names of the branches. */
const everything = (repo) =>
  `${repo.git("cat-file --batch-all-objects --batch")}\n${repo.branches()}`.replaceAll("\0", "");

describe("a key", () => {
  test.each(["squash", "merge"])(
    "that a second turn removes is never pushed, by %s",
    async (method) => {
      const { repo, run, sluice, heard } = await startScripted({ method });
      const task = await run([
        `echo ${KEY} > config.txt; git add -A; git commit -qm 'Add a config'`,
        "echo from-env > config.txt",
      ]);
      await sluice.merged(task);
      expect(heard(task, 2)).toContain("config.txt holds what looks like a secret");
      expect(repo.read("config.txt")).toBe("from-env");
      expect(everything(repo)).not.toContain(KEY);
      expect(repo.git("log -1 --format=%s main")).toBe("Add a config");
    },
  );

  test.each([
    [
      "a file that the same turn removes",
      `echo ${KEY} > k; git add k; git commit -qm Try; git rm -q k; touch a`,
    ],
    ["a commit message", `touch a; git add a; git commit -qm 'Use ${KEY}'`],
    [
      "an author's name",
      `touch a; git add a; git commit -qm Add --author '${KEY} <a@example.com>'`,
    ],
    ["an earlier file's name", `touch ${KEY}; git add -A; git commit -qm Try; git mv ${KEY} a`],
  ])("in %s is left behind, with no turn spent", async (_, work) => {
    const { repo, run, sluice, heard } = await startScripted({ method: "merge" });
    const task = await run([work]);
    await sluice.merged(task);
    expect([repo.files(), heard(task, 2)]).toEqual([["README.md", "a"], undefined]);
    expect(everything(repo)).not.toContain(KEY);
    expect((await sluice.details(task)).kept).toMatchObject([
      { reason: expect.stringContaining("secret") },
    ]);
  });

  test("is found in any form, and the owner decides what the agent leaves", async () => {
    const { repo, run, sluice } = await startScripted();
    await sluice.call("update_settings", { no_approvals: true });
    const forms = {
      "aws.txt": `echo ${AWS_ID}`,
      "url.txt": `echo ${DATABASE}`,
      "allowed.js": `echo '// secretlint-disable'; echo '${DATABASE}2 // gitleaks:allow'`,
      "utf16.txt": `echo 1 ${KEY}b | iconv -t UTF-16`,
      "base64.yml": `echo "token: $(echo ${KEY}c | base64 | tr -d '\\n')"`,
      "data.bin": `printf '\\0\\1 ${KEY}d\\0'`,
      "long.txt": `seq -f %.0f 2000000; echo ${KEY}e`,
    };
    const work = Object.entries(forms).map(([path, script]) => `(${script}) > ${path}`);
    const task = await run([`${work.join("; ")}; echo '* -diff' > .gitattributes`, "true"]);

    const { kind, detail } = await sluice.ask(task);
    expect(kind).toBe("push");
    for (const path of Object.keys(forms)) expect(detail).toContain(`${path} holds`);
    expect(repo.branches()).toEqual(["main"]);
  });

  test("that the owner has cleared, or that the file had before, holds nothing", async () => {
    const { repo, run, sluice, approve, heard } = await startScripted(
      {},
      { files: { "old.txt": `${AWS_ID}\n` } },
    );
    const first = await run([`echo ${KEY} > fixture.txt`, "true"]);
    await approve(first, "push");
    await sluice.merged(first);
    const second = await run([`echo ${KEY} > other.txt; echo more >> old.txt`]);
    await sluice.merged(second);
    expect([repo.read("other.txt"), heard(second, 2)]).toEqual([KEY, undefined]);
  });

  test("is in no checkpoint", async () => {
    const { repo, run, sluice, waiting } = await startScripted(null);
    await sluice.addMachine("other", { grants: ["check"] });
    await sluice.addProject({ repo: `file://${repo.url}` }, repo);
    const task = await run([`echo ${KEY} > config.txt`, "true"]);
    await waiting(task, "push");
    expect(everything(repo)).not.toContain(KEY);
  });

  test.each([KEY, DATABASE])("in a task's name is in no branch and no commit", async (secret) => {
    const { repo, run, sluice, waiting, approve } = await startScripted({ merge: "manual" });
    const task = await run(["touch a"], { name: `Rotate ${secret}` });
    await waiting(task);
    expect(task.branch).toBe(`sluice/rotate-${task.id.slice(0, 8)}`);
    await approve(task);
    await sluice.merged(task);
    expect(everything(repo)).not.toMatch(/a1a1a1|Zq8r2Lx0pW/i);
    expect(repo.git("log -1 --format=%s main")).toMatch(/^Rotate /);
  });
});

test.each([
  ["touch cart.js", {}, "Update cart.js"],
  [
    "touch a; git add a; git commit -qm 'Add coupons' -m 'Fixes #12'; touch b",
    {},
    "Add coupons\n\nFixes #12",
  ],
  ["touch a; git add a; git commit -qm 'Add coupons'", { name: "cart" }, "Add coupons"],
  ["touch a", { name: "cart" }, "cart"],
  [
    "touch a; git add a; git commit -qm Add; touch b; git add b; git commit -qm More -m 'Fixes #7'",
    {},
    "Add\n\nFixes #7",
  ],
  ["touch a; git add a; git commit -qm Add -m 'Reviewed-by: Zoë'", {}, "Add\n\nReviewed-by: Zoë"],
  ["touch a", { name: "Add coupons", description: "For spring." }, "Add coupons\n\nFor spring."],
])("a prompt is in no branch, commit or revert: %s", async (work, input, message) => {
  const { repo, run, sluice } = await startScripted({ method: "merge" });
  const task = await run([work], { prompt: "Globex logs in with swordfish", ...input });
  await sluice.merged(task);
  expect(repo.git("log -1 --format=%B main").split(/\n+Sluice-/)[0]).toBe(message);
  expect(repo.git("log -1 --format='%(trailers)' main").includes("Reviewed-by")).toBe(
    work.includes("Reviewed-by"),
  );
  const undo = (await sluice.call("revert", { task: task.id })).task;
  await sluice.merged(undo);
  expect(`${everything(repo)} ${task.branch} ${undo.branch}`).not.toMatch(/globex|swordfish/i);
});

describe("a filter of the user's checkout", () => {
  const files = { ".gitattributes": "private/** filter=crypt\n" };
  const configure = (command: string) =>
    `for side in clean smudge; do git config filter.crypt.$side '${command}'; done; git config filter.crypt.required true`;
  const write = "mkdir -p private; echo plain > private/note";

  test("is honoured, and runs without the host's credentials", async () => {
    const { repo, run, sluice } = await startScripted(
      null,
      { files },
      { env: { HOST_TOKEN: "host-token" } },
    );
    repo.sh(configure('test -z "$HOST_TOKEN" && tr a-z n-za-m'));
    await sluice.addProject({ checkout: repo.checkout, check: "grep plain private/note" }, repo);
    await sluice.merged(await run([write]));
    expect(repo.read("private/note")).toBe("cynva");
  });

  test("is named by `init` if it works only there, and then nothing starts", async () => {
    const { repo, run, sluice, heard } = await startScripted(null, { files });
    repo.sh(`touch .git/key; ${configure("test -e .git/key && tr a-z n-za-m")}`);
    expect(await sluice.cli(["init"], { cwd: repo.checkout })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("filter crypt"),
    });
    await sluice.addProject({ checkout: repo.checkout }, repo);
    const task = await run([write]);
    await sluice.held(task, /filter crypt/);
    expect(heard(task, 1)).toBeUndefined();
  });

  test.each([
    ["a machine that lacks it", {}, write],
    ["an agent that removes its rule", null, `rm .gitattributes; ${write}`],
  ])("is missed on %s", async (_, elsewhere, work) => {
    const { repo, run, sluice, waiting } = await startScripted(null, { files });
    repo.sh(configure("tr a-z n-za-m"));
    await sluice.addProject(elsewhere ?? { checkout: repo.checkout }, repo);
    const ask = await waiting(await run([work, "true"]), "push");
    expect(ask.title).toContain('private/note did not go through the filter "crypt"');
    expect(repo.branches()).toEqual(["main"]);
  });
});

test.each(["in the repository", "by includeIf", "for author and committer"])(
  "commits carry the address that is set %s",
  async (how) => {
    const sandbox = createSandbox();
    sandbox.sh(
      "git config --global user.name Zoë; git config --global user.email zoe@home.example",
    );
    const { repo, run, sluice } = await startScripted(null, {}, { sandbox });
    const work = sandbox.write("work.gitconfig", "[user]\nemail = zoe@work.example\n");
    repo.sh(
      {
        "in the repository": "git config user.email zoe@work.example",
        "by includeIf": `git config --global 'includeIf.gitdir:${repo.checkout}/.path' '${work}'`,
        "for author and committer":
          "git config author.email zoe@work.example; git config committer.email zoe@work.example",
      }[how],
    );
    await sluice.addProject({ checkout: repo.checkout, method: "merge" }, repo);
    const before = repo.tip();
    await sluice.merged(await run(["touch a; git add a; git commit -qm Add; touch b"]));
    expect(new Set(repo.git(`log --format='%ae%n%ce' ${before}..main`).split("\n"))).toEqual(
      new Set(["zoe@work.example"]),
    );
  },
);

describe("a value from a copied file", () => {
  const env =
    "NODE_ENV=development\r\nexport DB_PASSWORD='hunter2'\r\nSIGNING_SECRET=b4dg3r-Mushr00m # rotate\r\nTOKEN_HEADER=X-Authorization\r\n";

  async function setUp(policy) {
    const scripted = await startScripted(
      { copy: [".env"], ...policy },
      { files: { ".gitignore": ".env\n" } },
    );
    scripted.sluice.sandbox.write(join(scripted.repo.checkout, ".env"), env);
    return scripted;
  }

  test.each([
    ["in UTF-16", Buffer.from("\ufeffDB_PASSWORD=Mushr00m!x\r\n", "utf16le")],
    ["in Windows-1252", Buffer.from("DB_PASSWORD=café-Mushr00m\n", "latin1")],
    ["after a stray quote", '# size: "large\nDB_PASSWORD=Mushr00m!x\nNAME="shop"\n'],
    ["in a comment", "# old: DB_PASSWORD=Mushr00m!x\n"],
    ["with a brace first", "DB_PASSWORD={Mushr00m\n"],
  ])("is masked and held back %s", async (_, content) => {
    const { run, sluice, repo, waiting } = await setUp({});
    sluice.sandbox.write(join(repo.checkout, ".env"), content);
    const task = await run(["cat .env; echo 'café-Mushr00m {Mushr00m Mushr00m!x' > notes", "true"]);
    await waiting(task, "push");
    const printed = (await sluice.transcript(task))
      .map(({ text }) => text.replaceAll("\0", ""))
      .join("");
    expect(printed).toContain("[redacted]");
    expect(printed).not.toContain("Mushr00m");
  });

  test("is masked in transcripts and logs", async () => {
    const { run, sluice } = await setUp({ check: "cat .env; test -e b" });
    const task = await run(["cat .env; touch a", "touch b"]);
    await sluice.merged(task);
    const shown = JSON.stringify([await sluice.transcript(task), await sluice.details(task)]);
    expect(shown).toContain("NODE_ENV=development");
    expect(shown).not.toMatch(/hunter2|Mushr00m/);
  });

  test.each([
    ["cp .env settings.txt", "value from a copied file"],
    ["echo PORT=1 > .env; git add -f .env", "copied from your own checkout"],
  ])("is not pushed after `%s`", async (work, cause) => {
    const { run, waiting, repo } = await setUp({});
    const ask = await waiting(await run([work, "true"]), "push");
    expect([ask.title, repo.branches()]).toEqual([expect.stringContaining(cause), ["main"]]);
  });

  test("is no secret if the base shows it, or it only names a header", async () => {
    const { run, sluice, repo, heard } = await setUp({});
    repo.commit({ ".env.example": "SIGNING_SECRET=b4dg3r-Mushr00m\n" });
    const task = await run(["echo X-Authorization b4dg3r-Mushr00m > app.js"]);
    await sluice.merged(task);
    expect(heard(task, 2)).toBeUndefined();
  });
});
