import { useState, useSyncExternalStore } from "react";
import type { ViewType } from "react-diff-view";

const KEY = "sluice.diff-view";
const NARROW = matchMedia("(max-width: 760px)");

function subscribe(onChange: () => void): () => void {
  NARROW.addEventListener("change", onChange);
  return () => NARROW.removeEventListener("change", onChange);
}

/** The reader's choice, except on a phone, which has no room for two columns. */
export function useView(): [ViewType, (view: ViewType) => void] {
  const isNarrow = useSyncExternalStore(subscribe, () => NARROW.matches);
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  function choose(view: ViewType): void {
    localStorage.setItem(KEY, view);
    setChosen(view);
  }
  return [chosen === "split" && !isNarrow ? "split" : "unified", choose];
}
