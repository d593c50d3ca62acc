import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../src/client/index.ts";
import { type Figure, inTurns } from "./figure.ts";
import { withLocalServer } from "./local-server.ts";
import { type Entry, writeTranscript } from "./long-transcript.ts";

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

async function search(owner: Client): Promise<void> {
  const { hits } = await owner.call("search_conversations", { query: RARE_WORD });
  if (hits.length !== 1) throw new Error(`The search found ${hits.length} messages, not one.`);
}

export function measureSearch(program: string): Promise<Figure[]> {
  return withLocalServer(program, (small) =>
    withLocalServer(program, async (large) => {
      await writeTranscript(small, "bench", 10_000, message);
      await writeTranscript(large, "bench", 100_000, message);
      await sleep(INDEXED_AFTER_MS);

      const [value = 0, floor] = await inTurns(
        SEARCHES,
        () => search(large),
        () => search(small),
      );
      const name = "Search among 100,000 messages, against 10,000";
      return [{ name, unit: "ms", value, floor, at_most: 3 }];
    }),
  );
}
