import { expect, test } from "vitest";
import { DAY_MS, LIMITS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

function upload(world, name: string, text = "abc", token = world.owner): string {
  const { id } = world.call("create_attachment", { name, bytes: text.length }, token).attachment;
  world.call("write_attachment", { attachment: id, part: 0, data: btoa(text) }, token);
  return id;
}

const namesOf = ({ attachments = [] }) => attachments.map(({ name }) => name);
const read = (world, attachment: string, token?: string) =>
  world.try("read_attachment", { attachment, part: 0 }, token);

test("any name becomes one step of a path, and no two are alike on any disk", () =>
  inWorld({}, (world) => {
    const names = [
      ["../../.ssh/config", "config"],
      ["C:\\shots\\Cart.png", "Cart.png"],
      ["cart.png", "cart-2.png"],
      ["..", "file"],
      ["folder/", "file-2"],
      ["a\nb\u001b\u202egpj.exe", "abgpj.exe"],
      ["修复 🔥.txt", "修复 🔥.txt"],
      [`${"修".repeat(300)}.log`, `${"修".repeat(66)}.log`],
    ];
    const attachments = names.map(([given]) => upload(world, given));
    const [turn] = world.start("cart", { attachments }).reaches("merged").turns();
    expect(namesOf(turn)).toEqual(names.map(([, kept]) => kept));
  }));

test("an image is known by its first bytes", () =>
  inWorld({}, (world) => {
    const heads = [
      "\x89PNG\r\n\x1a\n",
      "\xff\xd8\xff\xe0",
      "GIF87a",
      "GIF89a",
      "RIFF\xff\x01\x02\x00WEBP",
      "RIFF....WAVE",
      "<svg>",
    ];
    const types = heads.map(
      (head) => read(world, upload(world, "a.png", head)).result.attachment.image_type,
    );
    expect(types).toEqual([
      "image/png",
      "image/jpeg",
      "image/gif",
      "image/gif",
      "image/webp",
      null,
      null,
    ]);
  }));

test("each attempt and its reviewer get the prompt's files", () =>
  inWorld({ project: { review: true, merge: "manual" } }, (world) => {
    world.start("cart", { attempts: ["good", "good"], attachments: [upload(world, "spec.md")] });
    world.runUntil(() => world.turns.length >= 4);
    expect(
      world.turns
        .slice(0, 4)
        .map((turn) => [turn.role, ...namesOf(turn)])
        .sort(),
    ).toEqual([
      ["reviewer", "spec.md"],
      ["reviewer", "spec.md"],
      ["worker", "spec.md"],
      ["worker", "spec.md"],
    ]);
  }));

test("a message with files waits for the next turn", () =>
  inWorld({ machine: { profiles: { slow: { steers: true } } } }, (world) => {
    const task = world.start("cart", { model: "slow", attachments: [upload(world, "old.txt")] });
    world.settle();
    const send = (message, attachments?) =>
      world.call("send", { session: "cart", message, attachments });
    send("Plain");
    send("With a file", [upload(world, "new.txt")]);
    world.settle();
    expect(task.turns()[0].heard).toMatchObject([{ text: expect.stringContaining("Plain") }]);

    world.call("stop", { session: "cart" });
    world.settle();
    send("Go on");
    const [, next] = task.reaches("merged").turns();
    expect(next.prompt).toContain("With a file");
    expect(next.attachments.at(-1)).toMatchObject({ name: "new.txt", is_new: true });
  }));

test("a later turn keeps the earlier files, and only a reply's own are new to it", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const task = world.start("cart", { attachments: [upload(world, "old.txt")] });
    world.runUntil(() => task.asks().length > 0);
    const answer = { ask: task.asks()[0].id, attachments: [upload(world, "new.txt")] };
    expect(world.refusal("answer_ask", { ...answer, answer: "approve" }).message).toContain(
      "No agent would get files",
    );
    world.call("answer_ask", { ...answer, answer: "reply", text: "Like this" });
    world.runUntil(() => task.turns().length === 2);
    expect(task.turns()[1].attachments).toMatchObject([
      { name: "old.txt", is_new: false },
      { name: "new.txt", is_new: true },
    ]);
  }));

test("a file is for its uploader until it is sent, and then for people and the machine at work", () =>
  inWorld({}, (world) => {
    const [viewer, member] = ["viewer", "member"].map((role) => world.tokenFor(role));
    const id = upload(world, "spec.md");
    expect(read(world, id, viewer).error.code).toBe("not_found");
    const theft = { project: "shop", prompt: "Mine", attachments: [id] };
    expect(world.refusal("start_task", theft, member).code).toBe("not_found");

    const task = world.start("cart", { model: "slow", attachments: [id] });
    world.settle();
    const other = world.linkMachine("mini");
    expect(read(world, id, viewer).result.data).toBe(btoa("abc"));
    expect(read(world, id, world.laptop.token).result.data).toBe(btoa("abc"));
    expect(read(world, id, other.token).error.code).toBe("not_found");
    expect(read(world, id, task.turns()[0].token).error.code).toBe("forbidden");
    const again = { attachment: id, part: 0, data: btoa("xyz") };
    expect(world.refusal("write_attachment", again).code).toBe("not_found");
  }));

test("an upload that is too large, out of order, of the wrong size or unfinished is refused", () =>
  inWorld({}, (world) => {
    const large = { name: "film.mov", bytes: LIMITS.attachment_bytes };
    expect(world.refusal("create_attachment", { ...large, bytes: large.bytes + 1 })).toMatchObject({
      code: "too_large",
      message: expect.stringContaining("up to 25 MB"),
    });
    const { id } = world.call("create_attachment", large).attachment;
    const write = (part) =>
      world.refusal("write_attachment", { attachment: id, part, data: "AAAA" }).message;
    expect(write(1)).toContain("The next is 0");
    expect(write(0)).toContain("must hold 750000 bytes");
    const input = { project: "shop", prompt: "Look", attachments: [id] };
    expect(world.refusal("start_task", input).message).toContain("not been uploaded to its end");
    expect(world.call("list_tasks").tasks).toEqual([]);
  }));

test("evidence replaces its namesake, and shows in the merge ask", () => {
  let shots: string[] = [];
  let world;
  function camera(turn) {
    turn.files["cart.txt"] = "good";
    shots = ["before", "after"].map((text) => upload(world, "cart.png", text, turn.token));
    for (const id of shots) turn.call("add_evidence", { attachments: [id] });
  }
  return inWorld({ agents: { camera }, project: { merge: "manual" } }, (given) => {
    world = given;
    const task = world.start("cart", { model: "camera" });
    world.runUntil(() => task.asks().length > 0);
    expect(task.asks()).toMatchObject([
      { kind: "merge", evidence: [{ id: shots[1], name: "cart.png" }] },
    ]);
    expect(world.core.takeExpiredAttachments()).toEqual([shots[0]]);
  });
});

test("a file that was never sent lasts a day, and one that was as long as a transcript", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { transcript_retention_days: 3 });
    const [unsent, sent] = [upload(world, "a"), upload(world, "b")];
    world.start("cart", { attachments: [sent] }).reaches("merged");
    const shown = () => namesOf(world.call("read_transcript", { session: "cart" }).items[0]);
    world.laptop.sleep();
    world.downtime(DAY_MS);
    expect([world.core.takeExpiredAttachments(), shown()]).toEqual([[unsent], ["b"]]);
    world.downtime(2 * DAY_MS);
    expect(read(world, sent).error.code).toBe("not_found");
    expect([world.core.takeExpiredAttachments(), shown()]).toEqual([[sent], []]);
  }));

test("evidence that is taken again keeps its order", () => {
  const names = ["before.png", "after.png"];
  let world;
  function camera(turn) {
    turn.files["cart.txt"] = "good";
    for (const text of ["blurred", "sharp"]) {
      const attachments = names.map((name) => upload(world, name, text, turn.token));
      turn.call("add_evidence", { attachments });
    }
  }
  return inWorld({ agents: { camera }, project: { merge: "manual" } }, (given) => {
    world = given;
    const task = world.start("cart", { model: "camera" });
    world.runUntil(() => task.asks().length > 0);
    expect(task.asks()[0].evidence.map(({ name }) => name)).toEqual(names);
  });
});

test("each piece of a plan gets the files of the whole task", () => {
  const pieces = ["header", "footer"].map((name) => ({ name, prompt: `Build the ${name}` }));
  const planner = (turn) =>
    void turn.call("submit_plan", { summary: "In two", plan: "Top, then bottom.", pieces });
  return inWorld({ agents: { planner } }, (world) => {
    const whole = world.start("page", {
      plan_only: true,
      model: { plan: "planner", implement: "good" },
      attachments: [upload(world, "design.png")],
    });
    world.settle();
    world.call("approve_plan", { task: "page" });
    whole.reaches("done");
    const workers = world.turns.filter(({ name }) => name !== "page");
    expect(workers.filter(({ role }) => role === "worker").map(namesOf)).toEqual([
      ["design.png"],
      ["design.png"],
    ]);
  });
});
