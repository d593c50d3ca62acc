import type { Errand, ErrandReply } from "../src/workspace/index.ts";
import { directoryStub, type Environment, transcriptStub, workspaceStub } from "./environment.ts";

/** Does in other objects what a workspace's call needs. */
export async function runErrand(
  env: Environment,
  workspace: string,
  errand: Errand,
): Promise<ErrandReply> {
  switch (errand.kind) {
    case "read_transcript":
      return errand.from > errand.to
        ? []
        : transcriptStub(env, workspace, errand.session).read(errand.from, errand.to);
    case "write_transcript":
      if (errand.items.length > 0)
        await transcriptStub(env, workspace, errand.session).write(errand.items, errand.keep_ms);
      return null;
    case "erase_transcript":
      await transcriptStub(env, workspace, errand.session).erase();
      return null;
    case "list_peers": {
      const workspaces = await directoryStub(env).list();
      return Promise.all(
        workspaces.map(async ({ name }) => ({
          workspace: name,
          has_tech_lead: await workspaceStub(env, name).hasTechLead(),
        })),
      );
    }
    case "message_peer":
      return workspaceStub(env, errand.workspace).receivePeerMessage(
        workspace,
        errand.key,
        errand.text,
      );
  }
}
