import { command } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { show } from "../terminal/output.ts";
import { CHANGES } from "./parameters.ts";

export const settings = command({
  name: "settings",
  summary: "Show or change the running limit, brakes, budgets and the rest",
  parameters: { changes: CHANGES },
  async run({ changes }) {
    const { parseAssignments, valueTable } = await import("./assignments.ts");
    const { Settings } = await import("../../contract/views/settings.ts");
    if (changes.length === 0) {
      const { settings } = await call("get_workspace", {});
      return show({ settings }, () => valueTable(settings, Settings));
    }
    const input = parseAssignments(changes, Settings.partial());
    return act("update_settings", input, ({ settings }) => valueTable(settings, Settings, input));
  },
});
