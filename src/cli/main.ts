#!/usr/bin/env node
import { callOperation } from "./commands/call.ts";
import { status } from "./commands/status.ts";
import { runCommandLine } from "./program.ts";

// People and agents run these two all day, so they start without loading the others.
const FREQUENT = [status, callOperation];

if (FREQUENT.some(({ name }) => name === process.argv[2])) {
  await runCommandLine([{ title: "Frequent", entries: FREQUENT }]);
} else {
  await import("./every-command.ts");
}
