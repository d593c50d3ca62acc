import { Action } from "../components/dialog.tsx";
import { Notice } from "../components/feedback.tsx";
import { Sentence } from "../components/inline.tsx";
import { useLiveUpdates } from "../data/live.ts";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

/** What holds all the work, and a lost connection. Both matter on every page. */
export function Banners() {
  const isLost = useLiveUpdates();
  const workspace = useRead("get_workspace", {}).data;
  useRead("whoami", {}, { topics: ["connection"] });

  if (isLost) {
    return (
      <Notice tone="bad" role="status">
        The connection is lost, so this page may be out of date. Reconnecting…
      </Notice>
    );
  }
  if (!workspace?.holds.length) return null;
  return (
    <Notice tone="warn" role="status">
      <div className="row">
        <span className="grow">
          <Sentence text={workspace.holds.map(({ reason }) => reason).join(" ")} />
        </span>
        {(workspace.is_paused || workspace.is_stopped) && (
          <Action label="Resume" run={() => call("resume_workspace", {})} />
        )}
        {workspace.night?.stopped_by && (
          <Action label="End the night" run={() => call("end_night", {})} />
        )}
      </div>
    </Notice>
  );
}
