// The issues of GitHub and Gitea, which differ only in how they tell an issue's history.
import * as z from "zod";
import type { Account } from "../../contract/jobs/index.ts";
import type { Api } from "../forges/api.ts";
import { Text } from "../forges/shapes.ts";
import { MOST_PAGES } from "../forges/trouble.ts";
import {
  type Comment,
  ISSUE_BODY_CHARS,
  isSameLabel,
  numberOf,
  type SeenIssue,
  type Tracker,
} from "./tracker.ts";

const User = z.object({ login: z.string(), email: z.string().nullish() }).nullish();
type User = z.infer<typeof User>;
const Label = z.object({ name: z.string() });

const RawIssue = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: Text,
  state: z.enum(["open", "closed"]),
  user: User,
  labels: z.array(Label).nullish(),
  pull_request: z.unknown().optional(),
  updated_at: z.string(),
});
const RawComment = z.object({ id: z.number(), user: User, body: Text });

interface Labelling {
  readonly label: string | undefined;
  readonly by: User;
}

export interface IssueSource {
  mayPush(login: string): Promise<boolean>;
  /** Oldest first. */
  labellings(api: Api, issue: number): Promise<Labelling[]>;
}

export async function labellingsOnGitHub(api: Api, issue: number): Promise<Labelling[]> {
  const Event = z.object({ event: z.string(), actor: User, label: Label.optional() });
  return (await api.list("GET /issues/{issue}/events", Event, { issue }))
    .filter(({ event }) => event === "labeled")
    .map(({ actor, label }) => ({ label: label?.name, by: actor }));
}

/** This list's total is only that of its page, so it is read until a page is empty. */
export async function labellingsOnGitea(api: Api, issue: number): Promise<Labelling[]> {
  const Page = z
    .array(z.object({ type: z.string(), body: Text, user: User, label: Label.nullish() }))
    .nullable();
  const found: Labelling[] = [];
  for (let page = 1; page <= MOST_PAGES; page += 1) {
    const { data } = await api.attempt("GET /issues/{issue}/timeline", { issue, page, limit: 50 });
    const events = api.parse("GET /issues/{issue}/timeline", Page, data);
    if (!events?.length) return found;
    const added = events.filter(({ type, body }) => type === "label" && body === "1");
    found.push(...added.map(({ user, label }) => ({ label: label?.name, by: user })));
  }
  return [];
}

function describe(raw: z.infer<typeof RawIssue>): SeenIssue {
  return {
    reference: `#${raw.number}`,
    url: raw.html_url.slice(0, 1_000),
    title: raw.title.slice(0, 1_000),
    body: raw.body.slice(0, ISSUE_BODY_CHARS),
    is_private: false,
    is_open: raw.state === "open",
    version: raw.updated_at,
  };
}

export function forgeIssues(api: Api, source: IssueSource): Tracker {
  /** For one look only, so that a right that is taken away counts at the next. */
  function rememberAccounts(): (user: User) => Promise<Account | null> {
    const insiders = new Map<string, boolean>();
    return async (user) => {
      if (!user) return null;
      const { login } = user;
      const is_insider = insiders.get(login) ?? (await source.mayPush(login));
      insiders.set(login, is_insider);
      // A forge may let a stranger claim any address.
      return { name: login, login, email: (is_insider && user.email) || null, is_insider };
    };
  }
  const find = (reference: string) =>
    api.find("GET /issues/{issue}", RawIssue, { issue: numberOf(reference) }, [404, 410]);

  return {
    async labelled(label) {
      const found = await api.list("GET /issues", RawIssue, { state: "open", labels: label });
      // Gitea lists every issue when it does not know the label.
      return found
        .filter(
          (issue) =>
            !issue.pull_request && issue.labels?.some(({ name }) => isSameLabel(name, label)),
        )
        .sort((a, b) => a.number - b.number)
        .map(describe);
    },

    async issue(reference) {
      const raw = await find(reference);
      // A token that has lost the repository is told the same, and that must not drop a task.
      if (!raw) await api.attempt("GET /issues", {});
      return raw && describe(raw);
    },

    async origin(reference, label) {
      const accountOf = rememberAccounts();
      const labellings = await source.labellings(api, numberOf(reference));
      return {
        author: await accountOf((await find(reference))?.user),
        labelled_by: await accountOf(
          labellings.findLast((each) => isSameLabel(each.label, label))?.by,
        ),
      };
    },

    async comments(reference) {
      const accountOf = rememberAccounts();
      const comments: Comment[] = [];
      for (const { id, user, body } of await api.list("GET /issues/{issue}/comments", RawComment, {
        issue: numberOf(reference),
      }))
        comments.push({ id: String(id), author: await accountOf(user), text: body });
      return comments;
    },

    async addComment(reference, body) {
      await api.call("POST /issues/{issue}/comments", RawComment, {
        issue: numberOf(reference),
        body,
      });
    },

    async editComment(_reference, id, body) {
      await api.call("PATCH /issues/comments/{id}", RawComment, { id, body });
      return true;
    },

    async move(reference, state) {
      if (state === "completed")
        await api.attempt(
          "PATCH /issues/{issue}",
          { issue: numberOf(reference), state: "closed" },
          [404, 410],
        );
    },
  };
}
