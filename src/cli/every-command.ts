import { CHAPTERS } from "./commands/index.ts";
import { runCommandLine } from "./program.ts";

await runCommandLine(CHAPTERS);
