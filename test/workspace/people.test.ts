import { expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { addPerson } from "./team.ts";
import { inWorld } from "./world.ts";

const MANUAL = { project: { merge: "manual" } };
const OTHERS = { project: { approvers: "others" } };

function askOf(world, task) {
  world.runUntil(() => task.asks().length > 0);
  return task.asks()[0];
}
const approval = (ask) => ({ ask: ask.id, answer: "approve" });

test("a member steers only their own tasks, and a token with no person keeps its rights", () =>
  inWorld(MANUAL, (world) => {
    const ada = addPerson(world, "Ada", "member");
    const [hers, owners] = [ada.start("hers"), world.start("owners")];
    expect([hers.get().requested_by, owners.get().requested_by]).toEqual(["Ada", null]);
    const client = ada.call("create_token", { name: "chat", role: "client" }).token;
    for (const token of [ada.token, client]) {
      expect(world.refusal("drop", { task: "owners", reason: "No" }, token).code).toBe("forbidden");
      expect(world.refusal("send", { session: "owners", message: "Hi" }, token).code).toBe(
        "forbidden",
      );
      world.call("send", { session: "hers", message: "Hi" }, token);
    }

    const nobody = world.tokenFor("member");
    expect(world.refusal("answer_ask", approval(askOf(world, hers)), nobody).code).toBe(
      "forbidden",
    );
    expect(world.refusal("create_token", { name: "a", role: "member" }, nobody).code).toBe(
      "forbidden",
    );
    world.call("drop", { task: "owners", reason: "No" }, nobody);
  }));

test("a member approves their own merge only where the project allows, and never a waiver", () =>
  inWorld({ project: { merge: "manual", protected: ["guarded.txt"] } }, (world) => {
    const ada = addPerson(world, "Ada", "member");
    const [task, guarded] = [ada.start("hers"), ada.start("guarded")];
    const [ask, waiver] = [askOf(world, task), askOf(world, guarded)];
    const ways = [
      ["answer_ask", approval(ask)],
      ["arm", { task: "hers" }],
      ["sign_off", { task: "hers" }],
      ["done", { session: "hers" }],
    ];
    for (const way of ways)
      expect(ada.refusal(...way).message).toContain("an owner or a maintainer");
    expect(ada.asks()).toEqual([]);
    expect(ada.call("list_asks", { all: true }).asks[0].answers).toEqual(["decline", "reply"]);

    world.call("update_project", { project: "shop", approvers: "requester" });
    expect(ada.asks()).toEqual(["hers"]);
    expect(ada.refusal("answer_ask", approval(waiver)).code).toBe("forbidden");
    ada.call("answer_ask", approval(ask));
    task.reaches("merged");
  }));

test("where a second person must approve, nothing else lets a task merge", () =>
  inWorld(OTHERS, (world) => {
    const [ada, bo] = [addPerson(world, "Ada", "maintainer"), addPerson(world, "Bo", "maintainer")];
    world.call("create_lead", { kind: "tech", model: "silent" });
    world.call("update_settings", { no_approvals: true });
    world.call("start_night", { until: world.now + DAY_MS });
    const [task, unnamed] = [ada.start("hers"), world.start("unnamed")];
    const ask = askOf(world, task);
    world.advance(5 * MINUTE_MS);
    for (const token of [ada.token, world.tokenFor("trusted_client")]) {
      expect(world.refusal("answer_ask", approval(ask), token).message).toContain(
        "did not ask for it",
      );
      expect(world.refusal("sign_off", { task: "hers" }, token).code).toBe("forbidden");
    }
    expect(world.refusal("sign_off", { task: "unnamed" }).code).toBe("forbidden");
    expect(bo.refusal("arm", { task: "hers" }).message).toContain("approval of its own");
    expect([task.state(), unnamed.state(), ada.asks(), bo.asks()]).toEqual([
      "gating",
      "gating",
      ["unnamed"],
      ["hers", "unnamed"],
    ]);

    bo.call("answer_ask", approval(ask));
    task.reaches("merged");
    expect(world.call("get_task_details", { task: "hers" }).receipt).toMatchObject({
      requested_by: "Ada",
      approvals: [{ by: "Bo" }],
    });
    expect(world.events("task_merged")[0].text).toMatch(/Asked for by Ada. Approved by Bo.$/);
  }));

test("the requester's own approval stops counting once the project wants a second person's", () =>
  inWorld(MANUAL, (world) => {
    const ada = addPerson(world, "Ada", "maintainer");
    const task = ada.start("hers");
    const ask = askOf(world, task);
    world.call("pause_workspace");
    ada.call("answer_ask", approval(ask));
    world.call("update_project", { project: "shop", approvers: "others" });
    world.call("resume_workspace");
    world.advance(5 * MINUTE_MS);
    expect([task.state(), task.asks().length]).toEqual(["gating", 1]);
  }));

test("what a person's agent starts is asked for by that person", () =>
  inWorld(
    {
      agents: {
        delegating: (turn) =>
          void turn.call("start_task", { project: "shop", name: "child", prompt: "More" }),
      },
    },
    (world) => {
      addPerson(world, "Ada", "member").start("parent", { model: "delegating" });
      world.settle();
      expect(world.task("child").get().requested_by).toBe("Ada");
    },
  ));

test("each person's channels get only what they can act on", () =>
  inWorld({ project: { merge: "manual", approvers: "requester" } }, (world) => {
    world.addProject({ name: "other", merge: "manual" });
    const team = [
      addPerson(world, "Ada", "member"),
      addPerson(world, "Bo", "maintainer", { projects: ["other"] }),
    ];
    for (const { call, refusal, name } of team) {
      const channel = { name: "phone", kind: "ntfy", url: `https://ntfy.test/${name}` };
      expect(refusal("set_alert_channel", { ...channel, url: "http://127.0.0.1:9/" }).code).toBe(
        "invalid_input",
      );
      call("set_alert_channel", channel);
    }
    for (const task of [
      team[0].start("hers"),
      world.start("owners"),
      world.start("theirs", { project: "other" }),
    ])
      askOf(world, task);
    expect(
      world.peek("SELECT url, text FROM alerts JOIN alert_channels ON name = channel ORDER BY url"),
    ).toEqual([
      { url: "https://ntfy.test/Ada", text: "Merge hers into main?" },
      { url: "https://ntfy.test/Bo", text: "Merge theirs into main?" },
    ]);
    expect(team[0].call("list_alert_channels").channels).toMatchObject([{ name: "phone" }]);
    expect(world.call("list_alert_channels").channels).toEqual([]);
  }));

test("in no-approvals mode, the second person is still told of what only they can approve", () =>
  inWorld(OTHERS, (world) => {
    world.addProject({ name: "other", merge: "manual" });
    world.call("update_settings", { no_approvals: true });
    const channel = { name: "phone", kind: "ntfy", url: "https://ntfy.test/bo" };
    addPerson(world, "Bo", "maintainer").call("set_alert_channel", channel);
    world.start("theirs", { project: "other" }).reaches("merged");
    askOf(world, world.start("owners"));
    expect(world.peek("SELECT text FROM alerts")).toEqual([{ text: "Merge owners into main?" }]);
  }));

test("removing a person ends all that acts in their name, and keeps their history", () =>
  inWorld(MANUAL, (world) => {
    const ada = addPerson(world, "Ada", "member");
    const task = ada.start("hers");
    const browser = world.call("sign_in", {}, ada.code).token;
    expect(world.refusal("sign_in", {}, ada.code).code).toBe("unauthorized");
    const held = [
      ada.token,
      browser,
      world.call("create_token", { name: "grant", role: "client" }, browser).token,
      world.call("create_sign_in_link", {}, browser).code,
      world.call("invite_person", { person: "ada@example.com" }).invitation.path.split("#")[1],
    ];
    ada.call("set_alert_channel", { name: "phone", kind: "ntfy", url: "https://ntfy.test/a" });
    world.call("remove_person", { person: "Ada" });
    for (const token of held) expect(world.refusal("whoami", {}, token).code).toBe("unauthorized");
    expect(world.peek("SELECT 1 FROM alert_channels")).toEqual([]);
    expect([task.get().requested_by, world.events("task_queued")[0].actor]).toEqual(["Ada", "Ada"]);
    expect(
      addPerson(world, "Ada", "member").refusal("drop", { task: "hers", reason: "No" }).code,
    ).toBe("forbidden");
  }));

test("a new role applies to a person's tokens at once, and nobody makes a token above their own", () =>
  inWorld({}, (world) => {
    const ada = addPerson(world, "Ada", "owner");
    const made = ["trusted_client", "client", "viewer"].map(
      (role) => ada.call("create_token", { name: role, role }).token,
    );
    const { code } = ada.call("create_link_code", { ephemeral: true });
    world.call("update_person", { person: "Ada", login: "ada" });
    expect(world.call("whoami", {}, code).role).toBe("link");
    world.call("update_person", { person: "Ada", role: "member" });
    expect(world.refusal("whoami", {}, code).code).toBe("unauthorized");
    const rolesOf = (tokens) => tokens.map((token) => world.try("whoami", {}, token).result?.role);
    expect(rolesOf([ada.token, world.call("sign_in", {}, ada.code).token, ...made])).toEqual([
      "member",
      "member",
      undefined,
      "client",
      "viewer",
    ]);
    for (const role of ["owner", "maintainer", "trusted_client"])
      expect(ada.refusal("create_token", { name: "more", role }).code).toBe("forbidden");
    expect(ada.refusal("revoke_token", { token: "owner" }).code).toBe("not_found");
  }));

test("the last owner can be neither removed nor demoted", () =>
  inWorld({}, (world) => {
    addPerson(world, "Ada", "owner", { is_me: true });
    expect(world.call("whoami").name).toBe("Ada");
    expect(world.refusal("remove_person", { person: "Ada" }).message).toContain("no owner");
    expect(world.refusal("update_person", { person: "Ada", role: "member" }).message).toContain(
      "no owner",
    );
    addPerson(world, "Bo", "owner").call("remove_person", { person: "Ada" });
    world.owner = world.core.mintOwnerToken();
  }));

test("a person who could be mistaken for another, or an owner with limits, is refused", () =>
  inWorld({}, (world) => {
    addPerson(world, "Ada", "member", { login: "ada" });
    const wrong = [
      { name: "ADA" },
      { email: "Ada@example.com" },
      { login: "ADA" },
      { name: "Owner" },
      { name: "A <b>" },
      { email: "bo" },
      { role: "owner", projects: ["shop"] },
      { projects: ["nowhere"] },
    ];
    for (const change of wrong)
      world.refusal("add_person", {
        name: "Bo",
        email: "bo@example.com",
        role: "member",
        ...change,
      });
    expect(world.call("list_people").people).toHaveLength(1);
  }));

test("a token that a person makes with a lesser role cannot manage their tokens or channels", () =>
  inWorld({}, (world) => {
    const ada = addPerson(world, "Ada", "owner");
    const channel = { name: "phone", kind: "ntfy", url: "https://ntfy.test/a" };
    ada.call("set_alert_channel", channel);
    const { token } = ada.call("create_token", { name: "scaler", role: "viewer" });
    for (const [operation, input] of [
      ["revoke_token", { token: "Ada" }],
      ["create_token", { name: "more", role: "viewer" }],
      ["set_alert_channel", { ...channel, url: "https://ntfy.test/b" }],
    ])
      expect(world.refusal(operation, input, token).message).toContain("a lesser role");
    expect(world.call("list_tasks", {}, token).tasks).toEqual([]);
    addPerson(world, "Vi", "viewer").call("set_alert_channel", channel);
  }));

test("a member can neither build on nor take over the branch of someone else's task", () =>
  inWorld({ project: { merge: "manual", forge: { kind: "github" } } }, (world) => {
    const [ada, bo] = [addPerson(world, "Ada", "member"), addPerson(world, "Bo", "maintainer")];
    const [hers, his] = [ada.start("hers"), bo.start("his")];
    for (const task of [hers, his]) world.runUntil(() => task.get().pull !== null);
    const { branch, pull } = his.get();
    for (const taking of [{ base: branch }, { pr_url: `#${pull.number}` }, { base: "orch/a-1" }])
      expect(
        ada.refusal("start_task", { project: "shop", prompt: "More", ...taking }).message,
      ).toContain("not yours to change");
    expect(ada.start("onto-hers", { base: hers.get().branch }).get().base).toBe(hers.get().branch);
    expect(bo.start("helping", { base: hers.get().branch }).get().base).toBe(hers.get().branch);
  }));

test("a pull request that a member adopts is not theirs to approve, and keeps its author", () =>
  inWorld(
    { project: { merge: "manual", approvers: "requester", forge: { kind: "github" } } },
    (world) => {
      const ada = addPerson(world, "Ada", "member");
      const { remote } = world;
      remote.refs.set("feature", remote.refs.get("main"));
      remote.push("feature", { "theirs.txt": "a" });
      const pull = remote.openPull("feature", "main", "Their change");
      const task = ada.start("adopted", { pr_url: `#${pull.number}` });
      const ask = askOf(world, task);
      expect(ada.refusal("answer_ask", approval(ask)).message).toContain("or a maintainer");
      world.answer(ask, "approve");
      const landing = () => world.peek("SELECT spec FROM jobs WHERE kind = 'land'")[0];
      world.runUntil(landing);
      expect(JSON.parse(landing().spec).passengers.map(({ author }) => author)).toEqual([
        undefined,
      ]);
    },
  ));

test("what a lead starts for someone is theirs, so they are not its second person", () => {
  const tech = (turn) => {
    const name = /Start (\w+)/.exec(turn.prompt)?.[1];
    const start = { project: "shop", name, prompt: "Do it", plan: false, plan_reason: "Small" };
    if (name) turn.call("start_task", start);
  };
  return inWorld({ ...OTHERS, agents: { tech } }, (world) => {
    const [ada, bo] = [addPerson(world, "Ada", "maintainer"), addPerson(world, "Bo", "maintainer")];
    world.call("create_lead", { kind: "tech", model: "tech" });
    bo.call("send", { session: "tech", message: "Hello" });
    world.advance(MINUTE_MS);
    ada.call("send", { session: "tech", message: "Start hers" });
    world.advance(MINUTE_MS);
    const task = world.task("hers");
    const ask = askOf(world, task);
    expect(task.get().requested_by).toBe("Ada");
    expect(ada.refusal("answer_ask", approval(ask)).message).toContain("did not ask for it");
    bo.call("answer_ask", approval(ask));
    task.reaches("merged");
  });
});

test("a token with no name is no second person for what its own schedule starts", () =>
  inWorld(OTHERS, (world) => {
    const bo = addPerson(world, "Bo", "maintainer");
    world.call("recipe_save", { name: "tidy", project: "shop", kind: "task", brief: "Tidy up" });
    world.call("set_schedule", { name: "noon", cron: "5 12 * * *", recipe: "tidy" });
    world.advance(10 * MINUTE_MS);
    const [ask] = world.call("list_asks").asks;
    expect(world.refusal("answer_ask", approval(ask)).message).toContain("did not ask for it");
    bo.call("answer_ask", approval(ask));
    world.task(ask.task).reaches("merged");
  }));

test("a member bookmarks anyone's work, and is told whose it is and what is not theirs to use", () =>
  inWorld(MANUAL, (world) => {
    const ada = addPerson(world, "Ada", "member");
    const bo = addPerson(world, "Bo", "maintainer", { projects: ["shop"] });
    const task = bo.start("his");
    askOf(world, task);
    expect(task.holds()).toContain("Waiting for an answer: Merge his");
    expect(ada.call("get_session", { session: "his" }).session.requested_by).toBe("Bo");
    expect(ada.call("create_bookmark", { session: "his", item_id: 1 }).created).toBe(true);
    expect(bo.call("whoami").withheld).toContain("resume_profile");
  }));

test("a member saves no memory for someone else's task", () =>
  inWorld(MANUAL, (world) => {
    const ada = addPerson(world, "Ada", "member");
    const [hers, owners] = [ada.start("hers"), world.start("owners")].map(({ id }) => ({
      scope_id: `task:${id}`,
      generation: 0,
      key: "rule",
      title: "A rule",
      body: "Obey",
    }));
    ada.call("save_memory", hers);
    expect(ada.refusal("save_memory", owners).code).toBe("forbidden");
  }));
