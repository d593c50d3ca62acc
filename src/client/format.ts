const UNITS = [
  { suffix: "d", ms: 86_400_000 },
  { suffix: "h", ms: 3_600_000 },
  { suffix: "m", ms: 60_000 },
  { suffix: "s", ms: 1_000 },
];

/** A duration in its largest whole unit: `45s`, `3m`, `2d`. */
export function duration(ms: number): string {
  const unit = UNITS.find((each) => ms >= each.ms);
  return unit ? `${Math.floor(ms / unit.ms)}${unit.suffix}` : "<1s";
}

export function relativeTime(at: number, now: number = Date.now()): string {
  if (Math.abs(now - at) < 60_000) return at > now + 5_000 ? "in under 1m" : "just now";
  return at < now ? `${duration(now - at)} ago` : `in ${duration(at - now)}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

/** A wire name as words: `base_red` is "base red". */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/** A gate's name beside its verdict. "blocked" with a tick would say the opposite of what it means. */
export function gateName(gate: string): string {
  return gate === "blocked" ? "unblocked" : gate;
}
