import { ArrowRight } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { announce } from "../acting/toasts.tsx";
import { Button } from "../components/button.tsx";
import { useRead } from "../data/queries.ts";
import { changesHref } from "../task/shown-commit.ts";
import { useKeys } from "./use-keys.ts";

/** The commit of each task that waits for a person, in the order of Needs you. */
function useWaiting(): [task: string, sha: string][] {
  const asks = useRead("list_asks", {}).data?.asks ?? [];
  const unasked = useRead("list_waiting", {}).data?.unasked ?? [];
  const all = [
    // A commit whose push is held back has no diff yet.
    ...asks.filter(({ kind }) => kind !== "push"),
    ...unasked.map(({ id, sha }) => ({ task: id, sha })),
  ];
  return [...new Map(all.flatMap(({ task, sha }) => (task && sha ? [[task, sha] as const] : [])))];
}

export function NextTask({ task }: { task: string }) {
  const [, navigate] = useLocation();
  const waiting = useWaiting();
  // Once answered, a task leaves the list, and the next one takes its position.
  const [position, setPosition] = useState(0);
  const index = waiting.findIndex(([id]) => id === task);
  if (index >= 0 && index !== position) setPosition(index);
  const others = waiting.filter(([id]) => id !== task);

  function move(step: 0 | -1): void {
    const next = others.at((position + step) % others.length);
    if (next) navigate(changesHref(...next));
    else announce({ text: "No other task waits for your review." });
  }
  useKeys({ n: () => move(0), p: () => move(-1) });
  if (others.length === 0) return null;
  return <Button label="Next task (N)" icon={ArrowRight} look="icon" onClick={() => move(0)} />;
}
