import { spawnSync } from "node:child_process";
import { print } from "./output.ts";
import { isTerminal } from "./style.ts";

/** What a shell answers for a program that it cannot find or run. */
const NOT_RUN = [126, 127];

/** Git weighs `GIT_PAGER`, `core.pager` and `PAGER`, and answers `cat` for none. */
function findPager(): string | undefined {
  const { stdout, status } = spawnSync("git", ["var", "GIT_PAGER"], { encoding: "utf8" });
  return process.env.SLUICE_PAGER ?? (status === 0 ? stdout.trim() : process.env.PAGER);
}

/** Shows long text in the user's pager. A pipe gets it as it is. */
export function page(text: string): void {
  const pager = isTerminal && findPager();
  if (!pager) return print(text);
  // Ctrl-C is the pager's to handle. Dying under it would leave the terminal in its mode.
  process.on("SIGINT", () => undefined);
  const { status } = spawnSync(pager, {
    shell: true,
    input: `${text}\n`,
    stdio: ["pipe", "inherit", "inherit"],
    // As git sets them: keep the colours, and quit if it all fits on the screen.
    env: { LESS: "FRX", LV: "-c", ...process.env },
  });
  if (status === null || !NOT_RUN.includes(status)) return;
  print(text);
  console.error(`Cannot run the pager "${pager}". Set SLUICE_PAGER to another, or use --no-pager.`);
}
