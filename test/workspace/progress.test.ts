import { expect, test } from "vitest";
import { REFUSAL_STATUS } from "../../src/contract/refusal.ts";
import { attentive, nextTurn, startChatTurn, startTurn } from "./live-turn.ts";
import { inWorld } from "./world.ts";

const BAR = { activity_key: "copy", label: "Copying", current: 0, total: 10 };

/** A launch with one running bar. */
function withBar(story) {
  return inWorld({ agents: { attentive } }, (world) => {
    const turn = startChatTurn(world, "chat");
    const { bar } = turn.call("create_progress_bar", BAR);
    const create = (input) => turn.try("create_progress_bar", { ...BAR, ...input });
    const update = (sequence, input) =>
      turn.try("update_progress_bar", { progress_id: bar.id, sequence, ...input });
    const finish = (sequence, outcome = "succeeded") =>
      turn.try("finish_progress_bar", { progress_id: bar.id, sequence, outcome });
    const visible = () => world.call("list_visible_bars").items.map(({ status }) => status);
    story({ world, turn, bar, create, update, finish, visible });
  });
}

const last = (...results) => results.at(-1);
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index)).at(-1);

test.for([
  [
    "a total alone",
    "invalid_input",
    400,
    ({ create }) => create({ activity_key: "b", current: undefined }),
  ],
  [
    "a total of zero",
    "invalid_input",
    400,
    ({ create }) => create({ activity_key: "b", total: 0 }),
  ],
  ["more than the total", "invalid_input", 400, ({ update }) => update(1, { current: 11 })],
  ["half of the numbers cleared", "invalid_input", 400, ({ update }) => update(1, { total: null })],
  ["a sequence of zero", "invalid_input", 400, ({ update }) => update(0)],
  ["an unknown argument", "invalid_input", 400, ({ update }) => update(1, { percent: 5 })],
  [
    "an unknown session",
    "session_not_found",
    404,
    ({ world }) => world.try("create_progress_bar", { ...BAR, session: "nobody" }),
  ],
  [
    "an unknown bar",
    "progress_not_found",
    404,
    ({ update }) => update(1, { progress_id: "nothing" }),
  ],
  [
    "another session's bar",
    "progress_owner_mismatch",
    403,
    ({ world, bar }) =>
      startTurn(world, "other").try("update_progress_bar", {
        session: "chat",
        progress_id: bar.id,
        sequence: 1,
      }),
  ],
  [
    "the owner's bar in its own session",
    "progress_owner_mismatch",
    403,
    ({ world, update }) =>
      update(1, {
        progress_id: world.call("create_progress_bar", { ...BAR, session: "chat" }).bar.id,
      }),
  ],
  [
    "a key used for other inputs",
    "activity_key_conflict",
    409,
    ({ create }) => create({ label: "Other" }),
  ],
  [
    "a 33rd running bar",
    "progress_limit",
    409,
    ({ create }) => many(32, (index) => create({ activity_key: `${index}` })),
  ],
  [
    "an update after the finish",
    "progress_terminal",
    409,
    ({ update, finish }) => last(finish(1), update(2)),
  ],
  [
    "a sequence that does not rise",
    "sequence_conflict",
    409,
    ({ update }) => last(update(5), update(5, { current: 1 })),
  ],
  [
    "a second update within a second",
    "progress_rate_limited",
    429,
    ({ update }) => last(update(1), update(2)),
  ],
])("%s is refused as %s", ([, code, status, attempt]) =>
  withBar((context) => {
    expect(attempt(context).error?.code).toBe(code);
    expect(REFUSAL_STATUS[code]).toBe(status);
  }),
);

test("a session keeps a thousand bars, listed oldest first in pages", () =>
  withBar(({ world }) => {
    world.isChecking = false;
    const create = (index) =>
      world.try("create_progress_bar", {
        session: "chat",
        activity_key: `${index}`,
        label: `Bar ${index}`,
      });
    many(999, (index) =>
      world.call("finish_progress_bar", {
        session: "chat",
        progress_id: create(index).result.bar.id,
        sequence: 1,
        outcome: "succeeded",
      }),
    );
    expect(create(999).error.message).toContain("kept_bars");
    const page = (offset) =>
      world.call("list_progress_bars", { session: "chat", limit: 2, offset });
    expect(page(0)).toMatchObject({
      items: [{ label: "Copying" }, { label: "Bar 0" }],
      total_count: 1_000,
      next_offset: 2,
    });
    expect(page(998).next_offset).toBeNull();
  }));

test("exact retries succeed unchanged, ahead of the checks on state, sequence and rate", () =>
  withBar(({ world, create, update, finish }) => {
    const moved = update(1, { current: 4, step: "March" });
    expect(world.topics).toContain("progress_changed");
    expect(update(1, { current: 4, step: "March" })).toEqual(moved);
    expect(world.topics).not.toContain("progress_changed");
    expect(create()).toEqual(moved);

    world.advance(400);
    expect(update(2, { step: null }).error.retry_after_ms).toBe(600);
    world.advance(600);
    expect(update(2, { step: null }).result.bar).toMatchObject({
      step: null,
      current: 4,
      total: 10,
      revision: 3,
    });

    const finished = finish(3);
    expect(finished.result.bar).toMatchObject({ status: "succeeded", current: 4, revision: 4 });
    expect(finish(3)).toEqual(finished);
    expect(finish(3, "failed").error.code).toBe("progress_terminal");
  }));

test("a success hides after five seconds, and a failure stays", () =>
  withBar(({ world, turn, create, finish, visible }) => {
    const progress_id = create({ activity_key: "second" }).result.bar.id;
    turn.call("finish_progress_bar", { progress_id, sequence: 1, outcome: "failed" });
    finish(1);
    world.advance(4_999);
    expect(visible().sort()).toEqual(["failed", "succeeded"]);
    world.advance(1);
    expect(visible()).toEqual(["failed"]);
  }));

test("a dismissed bar stays hidden through later updates", () =>
  withBar(({ world, bar, update, visible }) => {
    const dismiss = () =>
      world.call("dismiss_progress_bar", { session: "chat", progress_id: bar.id });
    expect(dismiss()).toEqual(dismiss());
    expect(update(1, { current: 1 }).result.bar).toMatchObject({
      status: "running",
      is_visible: false,
    });
    expect(visible()).toEqual([]);
  }));

test.for([
  ["ends", ({ turn }) => turn.end()],
  [
    "is gone after a reboot",
    ({ world, turn }) =>
      last(world.laptop.restart({ isReboot: true }), world.settle(), (turn.isOver = true)),
  ],
])("a bar is interrupted when its launch %s, and the next launch may use its key", ([, end]) =>
  withBar((context) => {
    const { world, bar, visible } = context;
    end(context);
    expect(visible()).toEqual(["interrupted"]);
    world.call("send", { session: "chat", message: "Again" });
    expect(nextTurn(world, "chat").call("create_progress_bar", BAR).bar.id).not.toBe(bar.id);
  }),
);
