import { expect, test } from "vitest";
import { inWorld } from "./world.ts";

const options = { agents: { held: (turn) => ({ until: () => turn.isOver }) } };

function openChat(world) {
  const chat = { project: "shop", prompt: "Q1", name: "talk", model: "held" };
  const { id } = world.call("start_session", chat).session;
  world.settle();
  return id;
}

function answer(world, text) {
  const turn = world.turns.at(-1);
  turn.say(text);
  turn.isOver = true;
  world.settle();
}

function bookmark(world, question) {
  const { items } = world.call("read_transcript", { session: "talk" });
  const item_id = items.find(({ text }) => text === question).id;
  return world.call("create_bookmark", { session: "talk", item_id, scope: "turn" }).bookmark;
}

test("a message that is sent during a turn is bookmarked with its own answer", () =>
  inWorld(options, (world) => {
    openChat(world);
    world.call("send", { session: "talk", message: "Q2" });
    answer(world, "A1");
    answer(world, "A2");
    expect(["Q1", "Q2"].map((each) => bookmark(world, each).text)).toEqual([
      "Q1\n\nA1",
      "Q2\n\nA2",
    ]);
  }));

test("a message that reached the running agent is bookmarked with that turn's answer", () =>
  inWorld({ ...options, machine: { profiles: { held: { steers: true } } } }, (world) => {
    openChat(world);
    world.call("send", { session: "talk", message: "Q2" });
    world.settle();
    answer(world, "A2");
    world.call("send", { session: "talk", message: "Q3" });
    world.settle();
    answer(world, "A3");
    expect(bookmark(world, "Q2").text).toBe("Q2\n\nA2");
  }));

test("bookmarks are found by a query with spaces around it, and by their deleted session", () =>
  inWorld(options, (world) => {
    const session = openChat(world);
    answer(world, "A1");
    const { id } = bookmark(world, "Q1");
    const list = (input) => world.call("list_bookmarks", input).bookmarks;
    expect(list({ q: "Q1 " })).toMatchObject([{ id }]);
    expect(list({ session, q: "Q9" })).toEqual([]);

    for (const operation of ["archive", "delete_session"]) world.call(operation, { session });
    for (const reference of [session, "talk"])
      expect(list({ session: reference })).toMatchObject([{ id, state: "deleted" }]);
    expect(world.refusal("list_bookmarks", { session: "never" }).code).toBe("session_not_found");
  }));
