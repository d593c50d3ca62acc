import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { identify, identifyChild, signalProcess } from "../../src/host/processes/identity.ts";
import { endTree } from "../../src/host/processes/tree.ts";

test("a leader that exits before it is identified still leads to what it left", async () => {
  const child = spawn("sh", ["-c", "env -i sleep 600 & echo $!"], { detached: true });
  // Without a turn of the event loop, the child exits and is not waited for.
  while (identify(child.pid));
  const leader = identifyChild(child);
  const left = Number(await once(child.stdout, "data"));
  onTestFinished(() => identify(left) && signalProcess(left, "SIGKILL"));

  expect(leader).toMatchObject({ pid: child.pid });
  expect(identify(left)).toBeDefined();
  await endTree({ marks: [], leaders: [leader] });
  expect(identify(left)).toBeUndefined();
});
