import * as fc from "fast-check";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { LAUNCH_ROLES, Role } from "../../src/contract/roles.ts";
import { inputsOf, referencesIn } from "./inputs.ts";
import { andUndo, POPULATED, populate } from "./populated.ts";
import { inWorld } from "./world.ts";

const writesOf = (role) =>
  OPERATIONS.filter(({ roles, effect }) => roles.includes(role) && effect !== "read")
    .map(({ name }) => name)
    .sort();
const BARS = ["create_progress_bar", "finish_progress_bar", "update_progress_bar"];

test("every operation, with every role, is refused exactly where its table says", () =>
  inWorld(POPULATED, (world) => {
    const { tokens, stranger } = populate(world);
    expect(Object.keys(tokens).sort()).toEqual([...Role.options].sort());
    world.isChecking = false;

    for (const { name, roles } of OPERATIONS) {
      expect(world.refusal(name, {}, stranger).code, name).toBe("unauthorized");
      for (const role of Role.options) {
        // Input that fits no schema: a role that is let in gets as far as being told so.
        let error;
        const writes = world.recordWrites(() => (error = world.refusal(name, "[]", tokens[role])));
        expect([error.code, writes], `${role} calling ${name}`).toEqual([
          roles.includes(role) ? "invalid_input" : "forbidden",
          [],
        ]);
      }
    }
  }));

test("no launch but the Tech lead's can change a task or project that is not its own", () =>
  inWorld(POPULATED, async (world) => {
    const { tokens } = populate(world);
    world.isChecking = false;
    const foreign = {
      ...referencesIn(world),
      task: ["theirs"],
      session: ["theirs"],
      project: ["other"],
      target: ["other"],
    };
    const ownTargets = ["send", "ask_owner", ...BARS];
    let tried = 0;

    for (const operation of OPERATIONS.filter(({ effect }) => effect !== "read")) {
      const isAimed = (input) =>
        operation.input.safeParse(input).success &&
        ["task", "session", "project", "target"].some((field) =>
          foreign[field].includes(input[field]),
        );
      const input = (await fc.sample(inputsOf(operation, foreign), { seed: 1, numRuns: 100 }))
        .map((each) => JSON.parse(JSON.stringify(each)))
        .find(isAimed);
      for (const role of LAUNCH_ROLES.filter(
        (each) => input && each !== "tech_lead" && operation.roles.includes(each),
      )) {
        // A lead may speak to anyone.
        if (role === "lead" && ownTargets.includes(operation.name)) continue;
        const { error } = andUndo(world, () => world.try(operation.name, input, tokens[role]));
        expect(error?.code, `${role} calling ${operation.name}`).toMatch(
          /^(forbidden|outside_area|progress_owner_mismatch)$/,
        );
        tried++;
      }
    }
    expect(tried).toBeGreaterThan(45);
  }));

test("the tables keep answers, merges and policy from agents, and all change from restricted launches", () => {
  const holders = (name) => OPERATIONS.find((operation) => operation.name === name).roles;
  expect(holders("answer_ask")).toEqual(["owner", "maintainer", "trusted_client"]);
  expect(holders("update_project")).toEqual(["owner", "trusted_client"]);
  for (const name of ["arm", "sign_off"])
    expect(holders(name)).toEqual(["owner", "maintainer", "tech_lead", "trusted_client"]);
  for (const name of ["land", "done", "revert"])
    expect(holders(name)).toEqual(["owner", "maintainer", "tech_lead"]);

  const beyondBars = (role) => writesOf(role).filter((name) => !BARS.includes(name));
  expect(beyondBars("reader")).toEqual([]);
  expect(beyondBars("reviewer")).toEqual(["submit_review"]);
  expect(beyondBars("planner")).toEqual(["ask_owner", "submit_plan"]);
  expect(beyondBars("handoff")).toEqual(["submit_session_handoff"]);
  expect(beyondBars("final_reviewer")).toEqual(["submit_final_review"]);
  expect(writesOf("viewer")).toEqual(["create_sign_in_link", "sign_out"]);
  expect(writesOf("machine")).toEqual(["append_transcript", "leave_workspace", "sync_machine"]);
});

test("a machine can report only on its own jobs", () =>
  inWorld(POPULATED, (world) => {
    populate(world);
    const job = world.laptop.held.find(({ spec }) => spec.name === "theirs");
    const forged = {
      ...world.box.request(),
      jobs: [{ id: job.id, attempt: job.attempt, error: { message: "It failed" } }],
    };
    world.call("sync_machine", forged, world.box.token);
    expect(world.task("theirs").get().is_running).toBe(true);
    expect(
      world.refusal(
        "append_transcript",
        { launch: job.id, offset: 0, entries: [] },
        world.box.token,
      ).code,
    ).toBe("not_found");
  }));

test("a launch that calls too often is refused by the limit's name, until the minute is over", () =>
  inWorld({}, (world) => {
    const task = world.start("one", { model: "slow" });
    world.settle();
    world.isChecking = false;
    const calls = Array.from(
      { length: LIMITS.launch_calls_per_minute + 1 },
      () => task.turns()[0].try("whoami").error,
    );
    expect(calls.filter(Boolean)).toMatchObject([
      { code: "rate_limited", message: expect.stringContaining("launch_calls_per_minute") },
    ]);
    world.advance(60_000);
    expect(task.turns()[0].try("whoami").error).toBeUndefined();
  }));

test("revoking a token ends the browsers that it signed in, and an expired one is refused", () =>
  inWorld({}, (world) => {
    const member = world.tokenFor("member");
    const { code } = world.call("create_sign_in_link", {}, member);
    const browser = world.call("sign_in", {}, code).token;
    expect([
      world.call("whoami", {}, browser).role,
      world.refusal("sign_in", {}, code).code,
    ]).toEqual(["member", "unauthorized"]);
    world.call("revoke_token", { token: "member" });
    expect(world.refusal("whoami", {}, browser).code).toBe("unauthorized");
    expect(world.refusal("revoke_token", { token: "owner" }).message).toMatch(/no owner's token/);

    const { token } = world.call("create_token", {
      name: "brief",
      role: "viewer",
      expires_in_days: 1,
    });
    world.laptop.sleep();
    world.downtime(86_400_000);
    expect(world.refusal("whoami", {}, token).code).toBe("unauthorized");
  }));
