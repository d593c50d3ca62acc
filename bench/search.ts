import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../src/client/index.ts";
import { median, withLocalServer } from "./local-server.ts";
import { type Entry, writeTranscript } from "./long-transcript.ts";

export interface SearchFigures {
  /** The median search for a word that one message holds, among 10,000 messages and among 100,000. */
  readonly small_ms: number;
  readonly large_ms: number;
}

const WORDS =
  "the cart total test passes fails rounds cents check branch merge review change file line order".split(
    " ",
  );
const RARE_WORD = "walrus";
const SEARCHES = 300;
/** The index takes in the newest messages a second after they arrive. */
const INDEXED_AFTER_MS = 2_000;

function message(index: number): Entry {
  const words = Array.from(
    { length: 14 },
    (_, place) => WORDS[(index * (place + 3) + (index >> place)) % WORDS.length],
  );
  return {
    kind: "assistant",
    at: Date.now(),
    text: `${words.join(" ")} ${index === 500 ? RARE_WORD : index}`,
  };
}

async function timeSearch(owner: Client): Promise<number> {
  const startedAt = performance.now();
  const { hits } = await owner.call("search_conversations", { query: RARE_WORD });
  if (hits.length !== 1) throw new Error(`The search found ${hits.length} messages, not one.`);
  return performance.now() - startedAt;
}

/** The two sizes are searched in turn, so that whatever else the machine does falls on both. */
export function measureSearch(program: string): Promise<SearchFigures> {
  return withLocalServer(program, (small) =>
    withLocalServer(program, async (large) => {
      await writeTranscript(small, "bench", 10_000, message);
      await writeTranscript(large, "bench", 100_000, message);
      await sleep(INDEXED_AFTER_MS);

      const [amongFew, amongMany]: [number[], number[]] = [[], []];
      for (let round = 0; round < SEARCHES; round++) {
        amongFew.push(await timeSearch(small));
        amongMany.push(await timeSearch(large));
      }
      return { small_ms: median(amongFew), large_ms: median(amongMany) };
    }),
  );
}
