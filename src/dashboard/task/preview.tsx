import { Play } from "lucide-react";
import { useState } from "react";
import type { Task } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { may, type Result } from "../acting/deed.ts";
import { Notice } from "../components/feedback.tsx";
import { OutsideLink, Sha } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { signedIn } from "../data/signed-in.ts";

/** An install may come first. */
const WAIT_MS = 300_000;

export function Preview({ task: { id: task } }: { task: Task }) {
  const [started, setStarted] = useState<Result<"start_preview">>();
  if (!may("start_preview")) return null;
  return (
    <Section title="Preview">
      {started?.url && (
        <p>
          <OutsideLink href={started.url}>Open the app</OutsideLink> at <Sha sha={started.sha} />,
          in a browser on {started.machine}.
        </p>
      )}
      {started?.url === null && (
        <Notice tone="bad">
          It did not start. <p className="plain-text small">{started.log}</p>
        </Notice>
      )}
      <div className="row wrap">
        <Action
          label={started?.url ? "Run the newest commit" : "Run the app"}
          icon={Play}
          operation="start_preview"
          send={() => signedIn().client.settle("start_preview", { task }, { timeoutMs: WAIT_MS })}
          done={null}
          after={setStarted}
        />
        {started?.url && (
          <Action
            label="Stop"
            look="quiet"
            operation="stop_preview"
            given={{ task }}
            done="The preview is stopped."
            after={() => setStarted(undefined)}
          />
        )}
      </div>
    </Section>
  );
}
