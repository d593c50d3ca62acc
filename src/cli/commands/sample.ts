import { SAMPLE_PROJECT } from "../../contract/sample.ts";
import { command } from "../command.ts";
import { call } from "../connection/client.ts";
import { homePath } from "../paths.ts";
import { removeSampleFiles } from "../sample/files.ts";
import { show } from "../terminal/output.ts";
import { done } from "../views/done.ts";

const remove = command({
  name: "remove",
  summary: "Remove its project, its scripted agent and its files",
  parameters: {},
  async run() {
    const { projects } = await call("list_projects", {});
    // A project of the user's own may have the same name.
    const sample = projects.find(
      ({ name, repo }) => name === SAMPLE_PROJECT && repo === homePath("sample/repository"),
    );
    if (sample) {
      const { tasks } = await call("list_tasks", { project: sample.id, limit: 200 });
      for (const { id, ended_at } of tasks) {
        if (ended_at === null) await call("drop", { task: id, reason: "The sample was removed." });
        await call("archive", { session: id });
      }
      await call("remove_project", { project: sample.id });
    }
    removeSampleFiles();
    show({ removed: sample !== undefined }, () => done("The sample is gone."));
  },
});

export const sample = {
  name: "sample",
  summary: "Remove the sample project of npm start",
  commands: [remove],
};
