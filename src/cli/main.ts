#!/usr/bin/env node
import { CHAPTERS } from "./commands/index.ts";
import { codeOf } from "./errors.ts";
import { reportFailure } from "./failure.ts";
import { createProgram } from "./program.ts";

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));

try {
  await createProgram(CHAPTERS, process.argv[2]).parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
