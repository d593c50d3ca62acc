import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY_MS } from "../../src/contract/limits.ts";
import { attentive, deleteChat, startChatTurn, startTurn } from "./live-turn.ts";
import { inWorld } from "./world.ts";

const story = (tell) => inWorld({ agents: { attentive } }, tell);
const snippets = (caller, query, input = {}) =>
  caller.call("search_conversations", { query, ...input }).hits.map(({ snippet }) => snippet);

/** Says enough for the index to take in all that came before. */
function flushIndex(world, turn) {
  for (let index = 0; index < 64; index++) turn.say("filler");
  world.advance(1_000);
}

describe("search", () => {
  const SAID = [
    "100% sure",
    "a_b",
    'say "hi"',
    "-flag OR x*",
    "C:\\tmp",
    "修复登录",
    "ΟΔΟΣ Straße",
    "🔥 hot",
    "x".repeat(500),
  ];

  test.for(["waiting for the index", "indexed"])(
    "is literal, in any case and script, when %s",
    (state) =>
      story((world) => {
        const turn = startChatTurn(world, "q");
        for (const text of [...SAID, "aXb 1000"]) turn.say(text);
        if (state === "indexed") flushIndex(world, turn);

        const queries = [
          "%",
          "_",
          '"hi"',
          "-FLAG or X*",
          "\\",
          "登",
          "οδος sTRAßE",
          "🔥",
          "X".repeat(500),
        ];
        expect(queries.map((query) => snippets(world, query))).toEqual(SAID.map((text) => [text]));
        expect(
          ["0% s", "A_B", "复登录", "σ"].map((query) => snippets(world, query).length),
        ).toEqual([1, 1, 1, 1]);
        expect(snippets(world, "  ")).toEqual([]);
      }),
  );

  test("finds what a plain scan finds", async () => {
    const unit = fc.constantFrom(...Array.from('aAb %_"*é É修🔥'));
    const said = await fc.sample(fc.string({ unit, minLength: 4, maxLength: 12 }), {
      seed: 1,
      numRuns: 90,
    });
    const queries = await fc.sample(fc.string({ unit, minLength: 1, maxLength: 4 }), {
      seed: 2,
      numRuns: 400,
    });
    await story((world) => {
      const turn = startChatTurn(world, "q", { prompt: "0" });
      for (const [index, text] of said.entries()) {
        turn.say(text);
        if (index === 70) world.advance(1_000);
      }
      for (const query of queries.filter((each) => each.trim() !== "")) {
        const expected = said.filter((text) => text.toLowerCase().includes(query.toLowerCase()));
        expect(snippets(world, query, { limit: 100 }), query).toEqual(expected.toReversed());
      }
    });
  });

  test("keeps to an agent's own task unless asked, and leaves out the archived and the deleted", () =>
    story((world) => {
      const chat = startChatTurn(world, "chat", { prompt: "walrus in a chat" });
      const task = startTurn(world, "task", { prompt: "walrus in a task" });
      expect(snippets(task, "walrus")).toEqual(["walrus in a task"]);
      expect(snippets(task, "walrus", { scope: "all" })).toEqual([
        "walrus in a task",
        "walrus in a chat",
      ]);

      flushIndex(world, chat);
      chat.end();
      world.call("archive", { session: "chat" });
      expect(snippets(world, "walrus")).toEqual(["walrus in a task"]);
      expect(
        world.call("search_conversations", { query: "in a chat", include_archived: true }).hits,
      ).toMatchObject([{ archived: true, item_id: 1 }]);

      world.call("delete_session", { session: "chat" });
      task.say("a later walrus");
      expect(snippets(world, "walrus", { include_archived: true })).toEqual([
        "a later walrus",
        "walrus in a task",
      ]);
    }));

  test("cuts a snippet, keeps no secret, and forgets with the transcripts", () =>
    story((world) => {
      const secret = `ghp_${"s".repeat(36)}`;
      startChatTurn(world, "chat", {
        prompt: `${"a".repeat(150)}needle${"b".repeat(150)} ${secret}`,
      }).end();
      expect(snippets(world, "NEEDLE")).toEqual([`…${"a".repeat(100)}needle${"b".repeat(100)}…`]);
      expect(snippets(world, secret)).toEqual([]);
      world.downtime(92 * DAY_MS);
      expect(snippets(world, "needle")).toEqual([]);
    }));

  test("reads few rows for a rare word, however much was said", () =>
    story((world) => {
      world.isChecking = false;
      const turn = startChatTurn(world, "chat", { prompt: "a rare walrus" });
      for (let index = 0; index < 2_000; index++) turn.say(`ordinary reply ${index}`);
      world.advance(1_000);
      const before = world.meter.read;
      expect(snippets(world, "walrus")).toEqual(["a rare walrus"]);
      expect(world.meter.read - before).toBeLessThan(150);
    }));
});

describe("a bookmark", () => {
  test("keeps a message or a turn once, and outlives its session", () =>
    story((world) => {
      const turn = startChatTurn(world, "chat", { prompt: "Why?" });
      for (const text of [" ", "Because.", "y".repeat(5_000)]) turn.say(text);
      const create = (input) => world.try("create_bookmark", { session: "chat", ...input });

      expect(create({ item_id: 4 }).result.bookmark.text).toBe(`${"y".repeat(4_000)}…`);
      const first = create({ item_id: 1, scope: "turn", note: "  see\n this " }).result;
      expect(first).toMatchObject({
        created: true,
        bookmark: { kind: "turn", text: "Why?\n\nBecause.", note: "see this", state: "live" },
      });
      expect(create({ item_id: "1", scope: "turn", note: "other" }).result).toEqual({
        ...first,
        created: false,
      });
      expect(
        [{ item_id: 3, scope: "turn" }, { item_id: 99 }, { item_id: 0 }, {}].map(
          (input) => create(input).error.code,
        ),
      ).toEqual(["invalid_input", "not_found", "not_found", "invalid_input"]);
      expect(
        world.call("list_bookmarks", { session: "chat" }).bookmarks.map(({ item_id }) => item_id),
      ).toEqual([1, 4]);

      turn.end();
      deleteChat(world, "chat");
      const { id } = first.bookmark;
      expect(world.call("set_bookmark_note", { id, note: "" }).bookmark).toMatchObject({
        note: null,
        state: "deleted",
        text: "Why?\n\nBecause.",
      });
      expect([1, 2].map(() => world.call("remove_bookmark", { id }).removed)).toEqual([
        true,
        false,
      ]);
    }));

  test("is found by its text, note or session, literally, newest first and in pages", () =>
    story((world) => {
      const turn = startChatTurn(world, "Økonomi");
      ["50% off", "a_b", "axb"].forEach((text, index) => {
        turn.say(text);
        world.call("create_bookmark", {
          session: "Økonomi",
          item_id: index + 2,
          note: index === 2 ? "Keep" : null,
        });
        world.advance(1);
      });
      const list = (input) => world.call("list_bookmarks", input);
      const texts = (input) => list(input).bookmarks.map(({ text }) => text);
      expect(["%", "A_B", "keep"].map((q) => texts({ q }))).toEqual([
        ["50% off"],
        ["a_b"],
        ["axb"],
      ]);
      expect(texts({ q: "øKONOMI", before: "nonsense" })).toEqual(["axb", "a_b", "50% off"]);
      expect(texts({ limit: -5 })).toEqual(["axb"]);
      expect(list({ limit: 2, before: list({ limit: 2 }).next })).toMatchObject({
        bookmarks: [{ text: "50% off" }],
        next: null,
      });
    }));
});
