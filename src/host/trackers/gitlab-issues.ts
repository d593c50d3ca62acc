import * as z from "zod";
import type { Account } from "../../contract/jobs/index.ts";
import { type GitLabApi, WHOLE } from "../forges/gitlab-api.ts";
import { rememberWhoMayPush } from "../forges/gitlab-discussion.ts";
import { readProject, User } from "../forges/gitlab-shapes.ts";
import { withoutQuickActions } from "../forges/gitlab-text.ts";
import { Text } from "../forges/shapes.ts";
import {
  type Comment,
  ISSUE_BODY_CHARS,
  isSameLabel,
  numberOf,
  type SeenIssue,
  type Tracker,
} from "./tracker.ts";

const RawIssue = z.object({
  iid: z.number(),
  web_url: z.string().max(1_000),
  title: z.string(),
  description: Text,
  state: z.enum(["opened", "closed"]),
  author: User.nullable(),
  labels: z.array(z.string()),
  confidential: z.boolean(),
  updated_at: z.string(),
});
const LabelEvent = z.object({
  id: z.number(),
  action: z.string(),
  user: User.nullable(),
  label: z.object({ name: z.string() }).nullable(),
});
const Note = z.object({
  id: z.number(),
  author: User,
  body: Text,
  system: z.boolean(),
  internal: z.boolean().nullish(),
});

function describe(raw: z.infer<typeof RawIssue>): SeenIssue {
  return {
    reference: `#${raw.iid}`,
    url: raw.web_url,
    title: raw.title.slice(0, 1_000),
    body: raw.description.slice(0, ISSUE_BODY_CHARS),
    is_private: raw.confidential,
    is_open: raw.state === "opened",
    version: raw.updated_at,
  };
}

export function gitLabIssues(api: GitLabApi): Tracker {
  function rememberAccounts(): (user: User | null | undefined) => Promise<Account | null> {
    const mayPush = rememberWhoMayPush(api);
    return async (user) =>
      user
        ? {
            name: user.username,
            login: user.username,
            email: null,
            is_insider: await mayPush(user),
          }
        : null;
  }
  const find = (reference: string) =>
    api.find(RawIssue, (client, projectId) =>
      client.Issues.show(numberOf(reference), { projectId }),
    );

  return {
    async labelled(label) {
      const found = await api.read(RawIssue.array(), (client, projectId) =>
        client.Issues.all({ projectId, labels: label, state: "opened", ...WHOLE }),
      );
      // To GitLab, a label named Any or None is a pattern.
      return found
        .filter(({ labels }) => labels.some((each) => isSameLabel(each, label)))
        .sort((a, b) => a.iid - b.iid)
        .map(describe);
    },

    async issue(reference) {
      const raw = await find(reference);
      // GitLab answers the same for a project that the token can no longer see.
      if (!raw) await readProject(api);
      return raw && describe(raw);
    },

    async origin(reference, label) {
      const accountOf = rememberAccounts();
      const events = await api.read(LabelEvent.array(), (client, project) =>
        client.IssueLabelEvents.all(project, numberOf(reference), WHOLE),
      );
      const last = events
        .sort((a, b) => a.id - b.id)
        .findLast((each) => each.action === "add" && isSameLabel(each.label?.name, label));
      return {
        author: await accountOf((await find(reference))?.author),
        labelled_by: await accountOf(last?.user),
      };
    },

    async comments(reference) {
      const accountOf = rememberAccounts();
      const notes = await api.read(Note.array(), (client, project) =>
        client.IssueNotes.all(project, numberOf(reference), WHOLE),
      );
      const comments: Comment[] = [];
      // An agent could repeat an internal note where everyone reads it.
      for (const { id, author, body, system, internal } of notes.sort((a, b) => a.id - b.id))
        if (!system && !internal)
          comments.push({ id: String(id), author: await accountOf(author), text: body });
      return comments;
    },

    async addComment(reference, text) {
      await api.read(Note, (client, project) =>
        client.IssueNotes.create(project, numberOf(reference), withoutQuickActions(text)),
      );
    },

    async editComment(reference, id, text) {
      const body = withoutQuickActions(text);
      const edited = await api.find(
        Note,
        (client, project) =>
          client.IssueNotes.edit(project, numberOf(reference), Number(id), { body }),
        [403],
      );
      return edited !== undefined;
    },

    async move(reference, state) {
      if (state === "completed")
        await api.attempt(
          (client, project) =>
            client.Issues.edit(project, numberOf(reference), { stateEvent: "close" }),
          [404],
        );
    },
  };
}
