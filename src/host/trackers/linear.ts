import * as z from "zod";
import type { Account } from "../../contract/jobs/index.ts";
import { HostError } from "../wording/host-error.ts";
import { type LinearApi, openLinearApi, PAGE_INFO, pageOf } from "./linear-api.ts";
import { ISSUE_BODY_CHARS, isSameLabel, type SeenIssue, type Tracker } from "./tracker.ts";

/** The kinds of state in which an issue is still to be done. */
const OPEN = ["triage", "backlog", "unstarted", "started"];

const USER = "{ name email active isMe }";
const User = z
  .object({ name: z.string(), email: z.string(), active: z.boolean(), isMe: z.boolean() })
  .nullable()
  .transform((user): Account | null =>
    user?.active
      ? { name: user.name.slice(0, 200), login: null, email: user.email, is_insider: user.isMe }
      : null,
  );

const RawIssue = z.object({
  id: z.string(),
  identifier: z.string(),
  number: z.number(),
  url: z.string().max(1_000),
  title: z.string(),
  description: z.string().nullable(),
  updatedAt: z.string(),
  trashed: z.boolean().nullable(),
  state: z.object({ type: z.enum([...OPEN, "completed", "canceled", "duplicate"]) }),
});
type RawIssue = z.infer<typeof RawIssue>;

const ISSUES = `query ($filter: IssueFilter, $includeArchived: Boolean, $after: String) {
  issues(filter: $filter, includeArchived: $includeArchived, first: 50, after: $after) {
    nodes { id identifier number url title description updatedAt trashed state { type } } ${PAGE_INFO} } }`;
const Issues = z.object({ issues: pageOf(RawIssue) }).transform(({ issues }) => issues);

const HISTORY = `query ($id: String!, $after: String) { issue(id: $id) { history(first: 50, after: $after) {
  nodes { createdAt actor ${USER} addedLabels { name } } ${PAGE_INFO} } } }`;
const Change = z.object({
  createdAt: z.string(),
  actor: User,
  addedLabels: z.array(z.object({ name: z.string() })).nullable(),
});
const History = z
  .object({ issue: z.object({ history: pageOf(Change) }) })
  .transform(({ issue }) => issue.history);

const CREATOR = `query ($id: String!) { issue(id: $id) { creator ${USER} } }`;
const Creator = z.object({ issue: z.object({ creator: User }) });

const COMMENTS = `query ($id: String!, $after: String) { issue(id: $id) { comments(first: 50, after: $after) {
  nodes { id body createdAt user ${USER} } ${PAGE_INFO} } } }`;
const RawComment = z.object({
  id: z.string(),
  body: z.string(),
  createdAt: z.string(),
  user: User,
});
const Comments = z
  .object({ issue: z.object({ comments: pageOf(RawComment) }) })
  .transform(({ issue }) => issue.comments);

const TEAM = `query ($key: String!) { teams(filter: { key: { eq: $key } }, first: 1) {
  nodes { states(first: 100) { nodes { id type position } } } } }`;
const State = z.object({ id: z.string(), type: z.string(), position: z.number() });
const Team = z.object({
  teams: z.object({ nodes: z.array(z.object({ states: z.object({ nodes: z.array(State) }) })) }),
});

const ADD_COMMENT = `mutation ($issueId: String!, $body: String!) {
  done: commentCreate(input: { issueId: $issueId, body: $body }) { success } }`;
const EDIT_COMMENT = `mutation ($id: String!, $body: String!) { done: commentUpdate(id: $id, input: { body: $body }) { success } }`;
const MOVE = `mutation ($id: String!, $stateId: String!) { done: issueUpdate(id: $id, input: { stateId: $stateId }) { success } }`;
const Done = z.object({ done: z.object({ success: z.literal(true) }) });

const byAge = (a: { createdAt: string }, b: { createdAt: string }) =>
  a.createdAt.localeCompare(b.createdAt);

function describe(raw: RawIssue): SeenIssue {
  return {
    reference: raw.identifier,
    url: raw.url,
    title: raw.title.slice(0, 1_000),
    body: (raw.description ?? "").slice(0, ISSUE_BODY_CHARS),
    is_private: true,
    is_open: OPEN.includes(raw.state.type) && !raw.trashed,
    version: raw.updatedAt,
  };
}

/** A team that the key cannot see has no issues either, which must not pass for having none. */
async function listStates(api: LinearApi, key: string): Promise<z.infer<typeof State>[]> {
  const [team] = (await api.ask(TEAM, { key }, Team)).teams.nodes;
  if (team) return team.states.nodes.sort((a, b) => a.position - b.position);
  throw new HostError(
    `Linear shows this key no team ${key}. Check the project's Linear team, and that the key may see it.`,
  );
}

export function createLinear(team: string, apiKey: string): Tracker {
  const api = openLinearApi(apiKey, process.env.LINEAR_API_URL);

  async function search(
    key: string,
    filter: object,
    includeArchived: boolean,
  ): Promise<RawIssue[]> {
    const found = await api.list(
      ISSUES,
      { filter: { team: { key: { eq: key } }, ...filter }, includeArchived },
      Issues,
    );
    if (found.length === 0) await listStates(api, key);
    return found.sort((a, b) => a.number - b.number);
  }

  async function find(reference: string): Promise<RawIssue | undefined> {
    const [key = "", number] = reference.split("-");
    return (await search(key, { number: { eq: Number(number) } }, true))[0];
  }

  return {
    async labelled(label) {
      const filter = {
        labels: { some: { name: { eqIgnoreCase: label } } },
        state: { type: { in: OPEN } },
      };
      return (await search(team, filter, false)).map(describe);
    },

    async issue(reference) {
      const raw = await find(reference);
      return raw && describe(raw);
    },

    async origin(id, label) {
      const { creator } = (await api.ask(CREATOR, { id }, Creator)).issue;
      const last = (await api.list(HISTORY, { id }, History))
        .sort(byAge)
        .findLast(({ addedLabels }) => addedLabels?.some(({ name }) => isSameLabel(name, label)));
      // A label that an issue is created with has no entry in its history.
      return { author: creator, labelled_by: last ? last.actor : creator };
    },

    async comments(id) {
      return (await api.list(COMMENTS, { id }, Comments))
        .sort(byAge)
        .map((each) => ({ id: each.id, author: each.user, text: each.body }));
    },

    async addComment(issueId, body) {
      await api.ask(ADD_COMMENT, { issueId, body }, Done);
    },

    async editComment(_reference, id, body) {
      await api.ask(EDIT_COMMENT, { id, body }, Done);
      return true;
    },

    async move(reference, wanted) {
      const raw = await find(reference);
      // Whoever has moved it on by hand knows better.
      if (!raw || !describe(raw).is_open || raw.state.type === wanted) return;
      const state = (await listStates(api, reference.split("-")[0] ?? "")).find(
        ({ type }) => type === wanted,
      );
      if (state) await api.ask(MOVE, { id: raw.id, stateId: state.id }, Done);
    },
  };
}
