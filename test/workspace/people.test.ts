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
