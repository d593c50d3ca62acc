import { Play } from "lucide-react";
import { Action } from "../acting/action.tsx";
import { Notice } from "../components/feedback.tsx";
import { Sentence } from "../components/inline.tsx";
import { holdInPageWords } from "../components/wording.ts";
import { useLiveUpdates } from "../data/live.ts";
import { useRead } from "../data/queries.ts";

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
          <Sentence text={workspace.holds.map(holdInPageWords).join(" ")} />
        </span>
        {(workspace.is_paused || workspace.is_stopped) && <ResumeWorkspace />}
        {workspace.night?.stopped_by && <EndNight />}
      </div>
    </Notice>
  );
}

export function ResumeWorkspace() {
  return <Action label="Resume" icon={Play} operation="resume_workspace" done="Work goes on." />;
}

export function EndNight() {
  return <Action label="End the night" operation="end_night" done="The night has ended." />;
}
