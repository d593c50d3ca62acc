import { Link } from "wouter";
import type { Task } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Sha } from "../components/inline.tsx";

/** The approval is for the commits that the dialog lists. */
export function LandStack({ id, tasks }: { id: string; tasks: readonly Task[] }) {
  const open = tasks.filter(({ ended_at }) => ended_at === null);
  const explanation = (
    <div className="stack snug">
      <p>These commits, and no later ones, merge from the bottom up.</p>
      <ul>
        {open.map(({ id: task, name, head }) => (
          <li key={task} className="row">
            <strong className="grow clip">{name}</strong>
            {head === null ? (
              <span className="nowrap">No commit yet</span>
            ) : (
              <Link className="link" href={`/tasks/${task}/changes?sha=${head}`}>
                <Sha sha={head} />
              </Link>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
  return (
    <Action
      label="Land the stack"
      submit="Land"
      explanation={explanation}
      operation="land"
      given={{ id, shas: open.flatMap(({ head }) => head ?? []) }}
      done="The stack is landing."
      link={() => "/train"}
    />
  );
}
