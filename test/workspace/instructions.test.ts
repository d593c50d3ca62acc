import { expect, test } from "vitest";
import { inWorld } from "./world.ts";

test("a worker's brief names the status line, search and memory, and it may call them", () =>
  inWorld({ agents: { held: () => ({ until: () => false }) } }, (world) => {
    world.start("cart", { model: "held" });
    world.settle();
    const [turn] = world.turns;
    const calls = {
      set_status_line: { text: "Reading" },
      search_conversations: { query: "cart" },
      search_memories: { query: "cart" },
    };
    for (const [tool, input] of Object.entries(calls)) {
      expect(turn.brief).toContain(`\`${tool}\``);
      expect(turn.try(tool, input).error).toBeUndefined();
    }
    expect(turn.brief).toContain("`save_memory`");
  }));

test("an [E2E] item, and no other, asks for a real end-to-end test", () => {
  function looper(turn) {
    if (turn.number === 1) return void turn.call("mark_auto_loop_ready");
    const { id } = turn.call("list_items").items.find(({ status }) => status !== "done");
    const checks = [{ name: "test", status: "passed" }];
    turn.call("mark_item_done", {
      item_id: id,
      verification: { method: "test", summary: "It passes", checks },
    });
    turn.files["a.txt"] = `good ${turn.number}`;
  }
  return inWorld({ agents: { looper } }, (world) => {
    const items = ["Add the cart", "[E2E] Buy a book"];
    const task = world.start("cart", { model: "looper", auto_loop: true, items }).reaches("merged");
    const [, plain, endToEnd] = task.turns().map(({ prompt }) => prompt);
    expect(plain).not.toContain("end-to-end");
    expect(endToEnd).toMatch(/Write a real test .* and run it\..*cannot run.*leave the item open/);
  });
});
