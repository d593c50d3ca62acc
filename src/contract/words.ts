// The dashboard uses this file, so it must not load zod.

/** `1 task`, `2 tasks`. */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** `#7`, but `!7` for GitLab's merge request, since `#7` is an issue there. */
export function pullName({ number, url }: { number: number; url: string }): string {
  return `${/\/merge_requests\/\d+$/.test(url) ? "!" : "#"}${number}`;
}

/** A commit's id as people read it. */
export function short(sha: string): string {
  return sha.slice(0, 7);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Quotes a word, where it needs that, so that a shell reads it as it is. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A wire name as words: `base_red` is "base red". */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}
