import { expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const options = { project: { repo: "/home/me/shop" } };
const project = (world) => world.call("get_project", { project: "shop" }).project;

/** Revokes the laptop while one task is working and one is at its gates. */
function strand(world) {
  const tasks = [
    world.start("working", { model: "slow" }),
    world.start("gating").reaches("gating"),
  ];
  world.machines.pop();
  world.call("revoke_machine", { machine: "laptop" });
  return [...tasks, world.start("queued")];
}

test("a project and its open tasks follow their machine when it is linked again", () =>
  inWorld(options, (world) => {
    const tasks = strand(world);
    world.linkMachine("laptop");
    for (const task of tasks) task.reaches("merged");
    expect(project(world)).toMatchObject({ machine: "laptop", is_verified: true, holds: [] });
  }));

test("another machine gets the project only from the owner, even while it has open tasks", () =>
  inWorld(options, (world) => {
    const tasks = strand(world);
    world.linkMachine("box");
    world.advance(MINUTE_MS);
    expect(project(world).holds[0].reason).toContain("on laptop, which is no longer linked");
    expect(world.remote.swaps).toEqual([]);

    const home = { machine: "box", repo: "/srv/shop", checkout: "/srv/mine" };
    world.call("update_project", { project: "shop", ...home });
    for (const task of tasks) task.reaches("merged");
    expect(project(world)).toMatchObject({ ...home, holds: [] });
  }));

test("a machine of the same name gets no project that its link code leaves out", () =>
  inWorld(options, (world) => {
    world.addProject({ name: "other" });
    strand(world);
    const { code } = world.call("create_link_code", { projects: ["other"] });
    world.call("link_machine", { name: "laptop" }, code);
    expect(project(world).holds[0].reason).toContain("no longer linked");
  }));

test("a project's forge can be corrected, and cleared", () =>
  inWorld({ project: { forge: { kind: "github" } } }, (world) => {
    for (const forge of [{ kind: "gitea" }, null]) {
      world.call("update_project", { project: "shop", forge });
      world.settle();
      expect(project(world)).toMatchObject({ forge, is_verified: true });
    }
  }));
