import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { graphql } from "graphql";
import { expect, onTestFinished } from "vitest";
import { linearSchema } from "./linear-schema.ts";
import { serveOnLoopback } from "./loopback.ts";
import type { TestTracker } from "./test-forge.ts";

const KEY = "the-stand-in-key";
const TEAM = { key: "ENG" };
const STATES = ["backlog", "unstarted", "started", "completed", "canceled"].map(
  (type, position) => ({ id: randomUUID(), type, position }),
);
/** Small, so that every list has to be paged. */
const PAGE = 2;

const userOf = (name: string) => ({
  name,
  email: `${name}@example.com`,
  active: true,
  isMe: name === "owner",
});

const COMPARATORS = {
  eq: (value, wanted) => value === wanted,
  in: (value, wanted) => wanted.includes(value),
  eqIgnoreCase: (value, wanted) => value.toLowerCase() === wanted.toLowerCase(),
  some: (values, wanted) => values.some((each) => matches(each, wanted)),
};

function matches(value, filter = {}): boolean {
  return Object.entries(filter).every(([key, wanted]) =>
    key in COMPARATORS ? COMPARATORS[key](value, wanted) : matches(value[key], wanted),
  );
}

/** As in Linear, the newest come first. */
const connection =
  (items, size = PAGE) =>
  ({ filter, after }) => {
    const [all, from] = [
      items.filter((item) => matches(item, filter)).toReversed(),
      Number(after ?? 0),
    ];
    return {
      nodes: all.slice(from, from + size),
      pageInfo: { hasNextPage: from + size < all.length, endCursor: String(from + size) },
    };
  };

/** A stand-in for Linear. A request or an answer that its schema does not allow fails the test. */
export async function startLinear() {
  let clock = Date.parse("2026-01-01T00:00:00Z");
  const now = () => new Date((clock += 1_000)).toISOString();
  const issues = [];
  const find = (id: string) => issues.find((issue) => [issue.id, issue.identifier].includes(id));
  const change = (id: string, fields = {}) => Object.assign(find(id), fields, { updatedAt: now() });
  const addComment = (id: string, who: string, body: string) =>
    change(id).notes.push({ id: randomUUID(), body, createdAt: now(), user: userOf(who) });
  const DONE = { success: true };
  const rootValue = {
    issues: connection(issues),
    issue: ({ id }) => find(id),
    teams: connection([{ ...TEAM, states: connection(STATES, 100) }]),
    commentCreate: ({ input }) => addComment(input.issueId, "owner", input.body) && DONE,
    commentUpdate: ({ id, input }) =>
      Object.assign(
        issues.flatMap(({ notes }) => notes).find((note) => note.id === id),
        input,
      ) && DONE,
    issueUpdate: ({ id, input }) =>
      change(id, { state: STATES.find((state) => state.id === input.stateId) }) && DONE,
  };
  const problems: string[] = [];
  onTestFinished(() => expect(problems).toEqual([]));
  const linear = {
    /** Answers in Linear's place while it is set. */
    fault: undefined as ((response: ServerResponse) => unknown) | undefined,
    /** The next request with this in its query is carried out, but its reply is lost. */
    losesReplyTo: "",
    stateOf: (reference: string) => find(reference).state.type,
  };

  const { url } = await serveOnLoopback(async (request, response) => {
    const { query: source, variables: variableValues } = JSON.parse(await text(request));
    if (linear.fault) return linear.fault(response);
    const send = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.headers.authorization !== KEY)
      return send(401, { errors: [{ message: "Authentication required" }] });
    const result = await graphql({ schema: linearSchema(), source, variableValues, rootValue });
    problems.push(...(result.errors ?? []).map(String));
    if (linear.losesReplyTo === "" || !source.includes(linear.losesReplyTo))
      return send(200, result);
    linear.losesReplyTo = "";
    return response.destroy();
  });

  const asUsersDo: TestTracker = {
    async openIssue(title, who) {
      const [number, notes, changes] = [issues.length + 1, [], []];
      const identifier = `${TEAM.key}-${number}`;
      issues.push({
        id: randomUUID(),
        identifier,
        number,
        title,
        notes,
        changes,
        team: TEAM,
        labels: [],
        url: `https://linear.example/acme/issue/${identifier}`,
        description: `About ${title}`,
        state: STATES[1],
        creator: userOf(who),
        updatedAt: now(),
        comments: connection(notes),
        history: connection(changes),
      });
      return identifier;
    },
    async labelIssue(reference, name, who) {
      change(reference).labels.push({ name });
      find(reference).changes.push({
        createdAt: now(),
        actor: userOf(who),
        addedLabels: [{ name }],
      });
    },
    commentOnIssue: async (reference, who, body) => void addComment(reference, who, body),
    closeIssue: async (reference) => void change(reference, { state: STATES.at(-1) }),
    readIssue: async (reference) => ({
      isOpen: STATES.indexOf(find(reference).state) < 3,
      comments: find(reference).notes.map(({ body }) => body),
    }),
  };
  return Object.assign(linear, asUsersDo, { env: { LINEAR_API_KEY: KEY, LINEAR_API_URL: url } });
}
