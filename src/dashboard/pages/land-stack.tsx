import { useState } from "react";
import { Link } from "wouter";
import type { Task } from "../../client/index.ts";
import { FormDialog, Opens } from "../components/dialog.tsx";
import { Sha } from "../components/inline.tsx";
import { call } from "../data/signed-in.ts";

interface LandProps {
  readonly id: string;
  readonly tasks: readonly Task[];
}

function LandDialog({ id, tasks, onClose }: LandProps & { onClose: () => void }) {
  // The approval is for these commits, so the list stays as it was when the dialog opened.
  const [shown] = useState(tasks.filter(({ ended_at }) => ended_at === null));
  const land = () => call("land", { id, shas: shown.flatMap(({ head }) => head ?? []) });
  return (
    <FormDialog title="Land the stack" submit="Land" onSubmit={land} onClose={onClose}>
      <p className="field muted">These commits, and no later ones, merge from the bottom up.</p>
      <ul className="field">
        {shown.map(({ id: task, name, head }) => (
          <li key={task} className="row">
            <span className="grow clip">{name}</span>
            {head === null ? (
              <span className="muted nowrap">No commit yet</span>
            ) : (
              <Link className="link" href={`/tasks/${task}/changes?sha=${head}`}>
                <Sha sha={head} />
              </Link>
            )}
          </li>
        ))}
      </ul>
    </FormDialog>
  );
}

export function LandStack(props: LandProps) {
  return (
    <Opens label="Land the stack">{(close) => <LandDialog {...props} onClose={close} />}</Opens>
  );
}
