import assert from "node:assert/strict";
import { OPERATIONS } from "../../src/contract/index.ts";
import { PERSON_ROLES } from "../../src/contract/roles.ts";

const SNAKE_CASE = "\\b[a-z]+(?:_[a-z0-9]+)+\\b";
const NAMES = new RegExp(
  `${SNAKE_CASE}|\`(?:${OPERATIONS.map(({ name }) => name).join("|")})\``,
  "g",
);
const COMMAND = /`sluice [^`]*`/g;
/** Where a bare word is its sender's own, and not one of the contract's choices. */
const FREE_FIELDS = ["name", "tool", "key"];

const STORED = {
  event: "SELECT text FROM events",
  note: "SELECT text FROM notes",
  ask: "SELECT title || ' ' || coalesce(detail, '') AS text FROM asks",
  "gate's reason": "SELECT value ->> 'reason' AS text FROM revisions, json_each(verdicts)",
  "end reason": "SELECT end_reason AS text FROM tasks",
  "landing's reason": "SELECT reason AS text FROM landings",
  batch: "SELECT errors || warnings || coalesce(summary, '') AS text FROM batches",
};

/** Holds all that a person can read to plain words: no operation, field or code of Sluice's own. */
export function watchWording(world) {
  const inputs = [];

  function isQuoted(name) {
    // A stored workspace has tasks that were named before this world began.
    let isFound = world.peek("SELECT 1 FROM tasks WHERE name = ?", name).length > 0;
    const look = (key, value) => {
      if (typeof value === "string" && value.includes(name))
        isFound ||= value !== name || FREE_FIELDS.includes(key);
      return value;
    };
    for (const input of inputs) if (input.includes(name)) JSON.parse(input, look);
    return isFound;
  }

  function check(what, text) {
    const name = text
      ?.replace(COMMAND, "")
      .match(NAMES)
      ?.find((each) => !isQuoted(each));
    assert(name === undefined, `A person would read ${name} in this ${what}: ${text}`);
  }

  const outsideNames = (text, parts) =>
    parts?.filter((part) => typeof part === "string").join(" ") ?? text;

  function checkResult(value) {
    if (typeof value !== "object" || value === null) return;
    for (const hold of value.holds ?? []) check("hold", outsideNames(hold.reason, hold.parts));
    if ("gate" in value) check("gate's reason", value.reason);
    if ("advice" in value) check("advice", value.advice);
    for (const inner of Object.values(value)) checkResult(inner);
  }

  function isPerson(token) {
    const [found] = world.peek("SELECT role FROM tokens WHERE hash = ?", world.ports.sha256(token));
    return found === undefined || PERSON_ROLES.includes(found.role);
  }

  return {
    /** What a caller wrote may come back in any text. */
    noteInput: (input) => inputs.push(JSON.stringify(input)),
    checkResult,
    checkRefusal({ message, parts }, token) {
      if (isPerson(token)) check("refusal", outsideNames(message, parts));
    },
    checkStored() {
      for (const [what, query] of Object.entries(STORED))
        for (const { text } of world.peek(query)) check(what, text);
    },
  };
}
