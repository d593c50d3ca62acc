/** Mulberry32: small, and the same everywhere for one seed. */
export function createRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (bound) => Math.floor(next() * bound);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (choices) => choices[below(choices.length)],
    /** One of `[weight, choice]` pairs. */
    weighted(choices) {
      let roll = below(choices.reduce((sum, [weight]) => sum + weight, 0));
      return choices.find(([weight]) => (roll -= weight) < 0)[1];
    },
    text: (length, alphabet = "0123456789abcdefghjkmnpqrstvwxyz") =>
      Array.from({ length }, () => alphabet[below(alphabet.length)]).join(""),
  };
}

/** Not cryptographic: the core only needs equal texts to match, and this is many times faster. */
export function quickHash(text, hexDigits) {
  let [low, high] = [0x811c9dc5, 0x1b873593];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(index), 0x5bd1e995) ^ (high >>> 15);
  }
  const hex = (word) => (word >>> 0).toString(16).padStart(8, "0");
  return (hex(low) + hex(high)).repeat(4).slice(0, hexDigits);
}
