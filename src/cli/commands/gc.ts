import { fileSize } from "../../client/format.ts";
import { command, flag } from "../command.ts";
import { presentable } from "../connection/client.ts";
import { homePath } from "../paths.ts";
import { paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";

export const gc = command({
  name: "gc",
  summary: "Free this machine's ended worktrees, unused packages and caches",
  parameters: { dry_run: flag("only say what would go") },
  async run({ dry_run }) {
    const { collectGarbage } = await import("../../host/index.ts");
    show(
      presentable(await collectGarbage({ home: homePath(), dryRun: dry_run })),
      ({ removed, kept }) => {
        const freed = fileSize(removed.reduce((sum, { bytes }) => sum + bytes, 0));
        return paragraphs(
          section(
            dry_run ? "Would remove" : "Removed",
            table(
              removed.map(({ path, bytes, what = "" }) => [
                path,
                dim(`${fileSize(bytes)}  ${what}`.trim()),
              ]),
            ),
          ),
          section(
            "Kept",
            table(
              kept.map(({ path, reason, bytes }) => [
                path,
                dim(bytes === undefined ? reason : `${fileSize(bytes)}  ${reason}`),
              ]),
            ),
          ),
          done(
            removed.length === 0
              ? "Nothing to remove."
              : `${dry_run ? "That would free" : "Freed"} ${freed}.`,
          ),
        );
      },
    );
  },
});
