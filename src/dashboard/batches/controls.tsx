import { Link } from "wouter";
import type { Batch } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";

const MODES = {
  merge: "By a merge",
  "fast-forward": "By fast-forward, if the base has not moved",
  pr: "As a pull request, where an agent settles conflicts",
};

function Integrate({ batch: { project, branch, base, phase, counts, packets } }: { batch: Batch }) {
  const isPartial = phase !== "completed";
  const what = isPartial
    ? `Only ${counts.succeeded} of its ${packets.length} packets succeeded. Those go`
    : "Its branch goes";
  return (
    <Action
      label="Integrate"
      look={isPartial ? undefined : "primary"}
      operation="orch_integrate"
      explanation={`${what} through the gates to ${base}.`}
      given={{ project, branch: branch ?? undefined, force: isPartial }}
      fields={[{ name: "mode", label: "How", choices: MODES }]}
      done={({ warnings }) => ["The batch is going through the gates.", ...warnings].join(" ")}
      link={({ task }) => `/tasks/${task.id}`}
    />
  );
}

/** Only a project's newest batch can be steered. Any can be integrated. */
export function BatchControls({ batch, isNewest }: { batch: Batch; isNewest: boolean }) {
  const { project, phase, integration, packets } = batch;
  const isActive = phase === "executing" || phase === "merging";
  const isHalted = phase === "paused" || phase === "stopped" || phase === "failed";
  return (
    <>
      {isActive && (
        <Action
          label="Pause"
          operation="orch_pause"
          given={{ project }}
          done="No more packets start. Those that run will finish."
        />
      )}
      {isNewest && isHalted && packets.length > 0 && (
        <Action
          label="Resume"
          operation="orch_resume"
          given={{ project, force: phase !== "paused" }}
          done="The batch goes on."
        />
      )}
      {isNewest && phase !== "completed" && phase !== "stopped" && phase !== "failed" && (
        <Action
          label="Abort"
          look="danger"
          operation="orch_abort"
          given={{ project }}
          explanation="The batch stops. Its worktrees and branches stay."
          fields={[{ name: "hard", label: "Give running packets no grace period" }]}
          done="The batch was told to stop."
        />
      )}
      {integration && (
        <Link className="button" href={`/tasks/${integration}`}>
          See its integration
        </Link>
      )}
      {batch.can_integrate && <Integrate batch={batch} />}
    </>
  );
}
