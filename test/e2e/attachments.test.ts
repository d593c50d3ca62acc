import { createHash, randomBytes } from "node:crypto";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { uploadAttachment } from "../../src/client/attachments.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { longestSideOf } from "../../src/host/launch/image-size.ts";
import { CONFINED } from "../support/confined.ts";
import { startModel } from "../support/model.ts";
import { png } from "../support/png.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { shareServer, useOwnServer } from "../support/shared-server.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

shareServer();

const hashOf = (data) => createHash("sha256").update(data).digest("hex");

function download({ url, workspace, token }, { id }) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return fetch(`${url}/v1/workspaces/${workspace}/attachments/${id}`, { headers });
}

test.each(["claude", "codex", "acp"])(
  "%s sends an attached image to its model, and none that is too large for one",
  async (engine) => {
    const sandbox = createSandbox();
    const model = await startModel(sandbox);
    const sluice = await startSluice({ sandbox, ...CONFINED, profiles: model.profiles });
    const repo = await sluice.addProject();
    const files = {
      "cart.png": png(64, 48),
      "heavy.png": png(2_000, 2_000, { isCompressed: false }),
      "tall.png": png(10, 9_000),
    };
    for (const [name, data] of Object.entries(files)) writeFileSync(join(sandbox.root, name), data);
    model.script("Fix it", { shell: 'ls "$SLUICE_ATTACHMENTS" > seen' }, { say: "Done." });

    const attach = Object.keys(files).flatMap((name) => ["--attach", name]);
    const { stdout } = await sluice.cli(["run", "Fix it", "-m", engine, "--json", ...attach]);
    await sluice.merged(JSON.parse(stdout).task);

    const { messages, input } = JSON.parse(model.requests[0]);
    const blocks = (messages ?? input).flatMap(({ content }) => content ?? []);
    const data = files["cart.png"].toString("base64");
    const [small, ...scaled] = blocks.filter(({ type }) => /image/.test(type));
    expect(small).toMatchObject(
      engine === "codex"
        ? { type: "input_image", image_url: `data:image/png;base64,${data}` }
        : { type: "image", source: { type: "base64", media_type: "image/png", data } },
    );
    const leftOut = model.requests[0].match(/\w+(?=\.png\\" \(an image that is not shown)/g) ?? [];
    expect([scaled.length, leftOut]).toEqual(
      engine === "claude" ? [2, []] : [0, ["heavy", "tall"]],
    );
    for (const { source } of scaled) {
      const sent = Buffer.from(source.data, "base64");
      expect(sent.length).toBeLessThanOrEqual(LIMITS.image_bytes);
      expect(longestSideOf(source.media_type, sent)).toBeLessThanOrEqual(LIMITS.image_side_pixels);
    }
    expect(repo.files()).toEqual(["README.md", "seen"]);
    expect(repo.read("seen").trim().split("\n")).toEqual(Object.keys(files));
  },
);

test("files go to a sandboxed agent by run, send and reply, and its evidence comes back", async () => {
  const agent = `cat "$SLUICE_ATTACHMENTS"/* > seen; touch "$SLUICE_ATTACHMENTS/x" 2>/dev/null && echo writable >> seen
    cp seen "$TMPDIR/proof.txt"; sluice evidence "$TMPDIR/proof.txt"`;
  const sluice = await startSluice({ ...CONFINED, profiles: { agent } });
  const repo = await sluice.addProject({ merge: "manual" });
  const { sandbox, credentials } = sluice;
  const evidenceHolds = (text: string) =>
    until(async () => {
      const [ask] = (await sluice.call("list_asks", {})).asks;
      return ask && (await (await download(credentials, ask.evidence[0])).text()) === text;
    });

  sandbox.write("a 修复.txt", "one\n");
  await sluice.cli(["run", "Read them", "-n", "cart", "--attach", "a 修复.txt"]);
  await evidenceHolds("one\n");
  sandbox.write("b.txt", "two\n");
  await sluice.cli(["send", "cart", "And this", "--attach", "b.txt"]);
  await evidenceHolds("one\ntwo\n");
  sandbox.write("c.txt", "three\n");
  await sluice.cli(["reply", "cart", "And that", "--attach", "c.txt"]);
  await evidenceHolds("one\ntwo\nthree\n");

  expect((await sluice.cli(["asks"])).stdout).toContain("Evidence: proof.txt.");
  await sluice.cli(["approve", "cart"]);
  await sluice.merged({ id: "cart" });
  expect(repo.files()).toEqual(["README.md", "seen"]);

  truncateSync(join(sandbox.root, "b.txt"), LIMITS.attachment_bytes + 1);
  for (const [path, why] of [
    ["b.txt", "up to 25 MB"],
    ["none.png", "it is missing"],
    [".", "not a file"],
  ]) {
    const { code, stderr } = await sluice.cli(["run", "No", "--attach", path]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(why)]);
  }
  expect((await sluice.call("list_tasks", {})).tasks).toHaveLength(1);
});

test("a file of many parts outlasts a backup, none is served as a page, and a stranger gets none", async () => {
  useOwnServer();
  const sluice = await startSluice({ profiles: { idle: "true" } });
  await sluice.addProject();
  const upload = (name, data) => uploadAttachment(sluice.client, name, new Blob([data]));
  const bytes = randomBytes(LIMITS.backup_part_bytes + 1).fill(0, 0, 4);
  const large = await upload("dump.bin", bytes);
  const page = await upload("logo.png", '<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>');
  const image = await upload("it's 修复.html", png(4, 4));
  const empty = await upload("empty", "");
  await sluice.call("pause_workspace", {});
  await sluice.start("idle", { attachments: [large.id, page.id, image.id, empty.id] });

  expect((await sluice.cli(["backup", "all.gz"])).code).toBe(0);
  const fresh = createMachine(sluice.sandbox, "fresh");
  expect((await fresh.cli(["restore", "all.gz"])).stdout).toContain("Restored 1 task");
  await fresh.serve(["up", "--port", "0", "--no-host"]);
  const owner = JSON.parse(readFileSync(join(fresh.home, "credentials.json"), "utf8"));

  expect(hashOf(Buffer.from(await (await download(owner, large)).arrayBuffer()))).toBe(
    hashOf(bytes),
  );
  expect(await (await download(owner, empty)).text()).toBe("");
  const headersOf = async (file) => Object.fromEntries((await download(owner, file)).headers);
  expect(await headersOf(page)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": "attachment; filename*=UTF-8''logo.png",
    "content-security-policy": expect.stringMatching(/^sandbox; default-src 'none'/),
    "x-content-type-options": "nosniff",
  });
  expect(await headersOf(image)).toMatchObject({
    "content-type": "image/png",
    "content-disposition": "inline; filename*=UTF-8''it%27s%20%E4%BF%AE%E5%A4%8D.html",
  });
  expect((await download({ ...owner, token: undefined }, image)).status).toBe(401);
});
