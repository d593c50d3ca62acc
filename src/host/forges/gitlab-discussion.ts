import * as z from "zod";
import { ASKS_FOR_CHANGES, type Discussion, newestOf, type Remark } from "./discussion.ts";
import { type GitLabApi, WHOLE } from "./gitlab-api.ts";
import { DEVELOPER, readAccessLevel, User } from "./gitlab-shapes.ts";
import { Text } from "./shapes.ts";

const Note = z.object({
  id: z.number(),
  author: User,
  body: Text,
  created_at: z.string(),
  /** Written by GitLab itself, such as "added 1 commit". */
  system: z.boolean(),
  internal: z.boolean().nullish(),
  position: z
    .object({ new_path: Text, new_line: z.number().nullish(), old_line: z.number().nullish() })
    .nullish(),
});
const Threads = z.array(z.object({ notes: z.array(Note) }));
const Reviewers = z.array(z.object({ user: User, state: z.string() }));
const Approvals = z.object({ approved_by: z.array(z.object({ user: User })) });

type MayPush = (user: User) => Promise<boolean>;

/** For one look only, so that a role that is taken away counts at the next. */
export function rememberWhoMayPush(api: GitLabApi): MayPush {
  const levels = new Map<number, number>();
  return async ({ id }) => {
    const level = levels.get(id) ?? (await readAccessLevel(api, id));
    levels.set(id, level);
    return level >= DEVELOPER;
  };
}

/**
 * What people who may push have said. It is read at every look, because a new comment does not
 * always change the merge request's `updated_at`.
 */
export async function readDiscussion(
  api: GitLabApi,
  number: number,
  mayPush: MayPush,
): Promise<Discussion> {
  async function trusted<Item>(items: readonly Item[], userOf: (item: Item) => User) {
    const kept: Item[] = [];
    for (const item of items) if (await mayPush(userOf(item))) kept.push(item);
    return kept;
  }

  const threads = await api.read(Threads, (client, project) =>
    client.MergeRequestDiscussions.all(project, number, WHOLE),
  );
  const reviewers = await api.read(Reviewers, (client, project) =>
    client.MergeRequests.showReviewers(project, number),
  );
  const { approved_by } = await api.read(Approvals, (client, project) =>
    client.MergeRequestApprovals.showConfiguration(project, { mergerequestIId: number }),
  );

  // An agent could repeat an internal note where everyone reads it.
  const notes = threads.flatMap(({ notes }) => notes).filter((one) => !one.system && !one.internal);
  const remarks = (await trusted(notes, ({ author }) => author)).map(asRemark);
  const objecting = reviewers.filter(({ state }) => state === "requested_changes");
  const objectors = (await trusted(objecting, ({ user }) => user)).map(({ user }) => user);
  const wordless = objectors
    .filter(({ username }) => !remarks.some(({ author }) => author === username))
    .map(({ id, username }) => ({
      id: `review:${id}`,
      author: username,
      text: ASKS_FOR_CHANGES,
      at: 0,
    }));
  return {
    changes_requested_by: objectors.map(({ username }) => username),
    approvals: (await trusted(approved_by, ({ user }) => user)).length,
    comments: newestOf([...wordless, ...remarks]),
  };
}

function asRemark({ id, author, body, created_at, position }: z.infer<typeof Note>): Remark {
  const place = [position?.new_path, position?.new_line ?? position?.old_line].filter(Boolean);
  return {
    id: `note:${id}`,
    author: author.username,
    text: place.length > 0 ? `${place.join(":")}: ${body}` : body,
    at: Date.parse(created_at) || 0,
  };
}
