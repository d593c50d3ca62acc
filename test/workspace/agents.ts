/** The scripted agents that every model machine has. The first is its default. */
export const AGENTS = {
  /** As a worker it adds one file named for its task; as a reviewer it passes. */
  good(turn) {
    if (turn.role === "reviewer") turn.try("submit_review", { verdict: "pass" });
    else turn.files[`${turn.name}.txt`] = `good ${turn.number}`;
  },
  /** Fails the check once, then mends it. */
  sloppy(turn) {
    if (turn.role === "reviewer") return AGENTS.good(turn);
    turn.files[`${turn.name}.txt`] = turn.number === 1 ? "bad at first" : "mended";
    return undefined;
  },
  /** Writes its file, and then runs until it is stopped. Its next turn ends. */
  slow(turn) {
    AGENTS.good(turn);
    return turn.role !== "reviewer" && turn.number === 1 ? { until: () => false } : undefined;
  },
  silent() {},
  crashing: () => ({ outcome: "failed", error: "It exited with status 1." }),
};
