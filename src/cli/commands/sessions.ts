import { command, flag } from "../command.ts";
import { act } from "../connection/client.ts";
import { paragraphs, section, table } from "../terminal/layout.ts";
import { dim } from "../terminal/style.ts";
import { taskTable } from "../views/task.ts";

export const sessions = command({
  name: "sessions",
  summary: "List tasks, chats and leads",
  parameters: { include_archived: flag("archived ones too") },
  run: (input) =>
    act("sessions", input, ({ tasks, sessions }) => {
      const rows = sessions.map(({ id, role, name, status, holds }) => [
        dim(id.slice(0, 6)),
        role,
        name,
        status,
        holds[0]?.reason ?? "",
      ]);
      const both = paragraphs(
        section("Tasks", taskTable(tasks)),
        section("Chats and leads", table(rows)),
      );
      return both || "There is no task or chat yet.";
    }),
});
