import { formatToken } from "../../src/contract/token.ts";

const open = () => ({ until: () => false });

/** Agents whose launches stay live, so that their tokens do. */
export const POPULATED = {
  machine: { slots: 30 },
  project: { review: true, merge: "manual" },
  agents: {
    open,
    finishing: (turn) =>
      turn.permission_mode === "plan" ? open() : void (turn.files[turn.name] = "a"),
    talking: (turn) => void turn.say("The tax table is in billing/tax.ts"),
  },
};

/**
 * Fills a world with something of every kind, and gives a live token for every role. The task
 * `theirs` belongs to none of those tokens, and its project `other` is in no lead's area.
 */
export function populate(world) {
  const call = world.call;
  world.linkMachine("box", { slots: 0 });
  world.addProject({
    name: "other",
    review: false,
    merge: "manual",
    forge: { kind: "gitea" },
    required_checks: ["test"],
  });
  call("arm", { task: world.start("merged").id });
  world.task("merged").reaches("merged");
  world.start("asked", { project: "other" });
  world.start("failed", { model: "crashing" }).reaches("failed");
  world.advance(20_000);

  world.start("theirs", { project: "other", model: "open", items: ["Their item"] });
  world.start("worker", { model: "open", items: ["An item"] });
  world.start("queued", { needs: ["theirs"] });
  world.start("planner", { plan_only: true, model: "open" });
  world.start("reviewer", { model: { implement: "good", review: "open" } });
  for (const name of ["handoff", "final_reviewer"])
    world.start(name, { model: { implement: "finishing", review: "good" } });
  call("start_session", { project: "shop", name: "chat", prompt: "Hello", model: "open" });
  call("start_session", {
    project: "shop",
    name: "reader",
    prompt: "Hello",
    model: "open",
    read_only: true,
  });
  call("start_session", {
    project: "shop",
    name: "idle",
    prompt: "Where is tax?",
    model: "talking",
  });
  world.settle();
  call("start_handoff", { task: "handoff", model: "good" });
  call("start_final_review", { task: "final_reviewer", model: "open" });

  call("create_lead", { kind: "tech", model: "open" });
  call("create_lead", { kind: "docs", model: "open", area: [{ project: "shop" }] });
  for (const session of ["tech", "docs"]) call("send", { session, message: "Hello" });
  call("recipe_save", { name: "nightly", project: "other", kind: "task", brief: "Tidy up" });
  call("set_schedule", { name: "nightly", cron: "0 3 * * *", recipe: "nightly" });
  call("add_card", { project: "other", title: "A card" });
  call("create_bookmark", { session: "idle", item_id: 1, note: "Keep" });
  call("create_progress_bar", { session: "theirs", activity_key: "build", label: "Build" });
  call("set_alert_channel", {
    name: "phone",
    kind: "ntfy",
    url: "http://127.0.0.1:9/topic",
    topics: ["digest"],
  });
  const [scope] = call("list_memory_scopes").scopes;
  call("save_memory", {
    scope_id: scope.id,
    generation: scope.generation,
    key: "tax",
    title: "Tax",
    body: "It is 25%.",
  });
  world.settle();

  const tokens = {
    owner: world.tokenFor("owner"),
    ...Object.fromEntries(
      ["maintainer", "member", "viewer", "client", "trusted_client"].map((role) => [
        role,
        world.tokenFor(role),
      ]),
    ),
    machine: world.box.token,
    link: call("create_link_code").code,
    sign_in: call("create_sign_in_link").code,
  };
  for (const turn of world.turns.filter(({ name }) => name !== "theirs")) {
    const role = turn.try("whoami").result?.role;
    if (role) tokens[role] = turn.token;
  }
  return { tokens, stranger: formatToken("test", "0".repeat(40)) };
}

/** Runs `body` and then undoes it, so that each of many calls meets the same workspace. */
export function andUndo(world, body) {
  const undo = Symbol("undo");
  let result;
  try {
    world.sql.transaction(() => {
      result = body();
      throw undo;
    });
  } catch (error) {
    if (error !== undo) throw error;
  }
  return result;
}
