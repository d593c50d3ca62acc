import type { PullState } from "../../contract/jobs/index.ts";
import { shorten } from "../wording/text.ts";
import type { Api } from "./api.ts";
import { RawComment, RawReview } from "./shapes.ts";

const NEWEST_COMMENTS = 20;
const COMMENT_CHARS = 4_000;
const CHANGES_REQUESTED = ["CHANGES_REQUESTED", "REQUEST_CHANGES"];
const DECISIVE = ["APPROVED", "DISMISSED", ...CHANGES_REQUESTED];

/** What a request for changes says when its author wrote nothing. */
export const ASKS_FOR_CHANGES = "Changes are requested.";

export type Remark = PullState["comments"][number] & { readonly at: number };

export type Discussion = Pick<PullState, "comments" | "changes_requested_by" | "approvals">;

/** Where the forges differ. */
export interface DiscussionSource {
  lineComments(pull: number, reviews: readonly RawReview[]): Promise<RawComment[]>;
  mayPush(login: string): Promise<boolean>;
}

/** What people who may push have said. Anyone else's words must never steer an agent. */
export async function readDiscussion(
  api: Api,
  source: DiscussionSource,
  pull: number,
): Promise<Discussion> {
  const all = await api.list("GET /pulls/{pull}/reviews", RawReview, { pull });
  const reviews = all.filter(({ state }) => state !== "PENDING");
  const remark = (
    kind: string,
    { id, user }: RawComment | RawReview,
    text: string,
    at?: string | null,
  ) => ({
    id: `${kind}:${id}`,
    author: user?.login ?? "",
    text,
    at: Date.parse(at ?? "") || 0,
  });
  const comments = await api.list("GET /issues/{pull}/comments", RawComment, { pull });
  const lineComments = reviews.length > 0 ? await source.lineComments(pull, reviews) : [];
  const remarks = [
    ...comments.map((one) => remark("comment", one, one.body, one.created_at)),
    ...reviews.map((one) => remark("review", one, textOf(one), one.submitted_at)),
    ...lineComments.map((one) =>
      remark("line", one, `${placeOf(one)}: ${one.body}`, one.created_at),
    ),
  ];

  const trusted = new Set<string>();
  for (const author of new Set(remarks.map((one) => one.author))) {
    if (author !== "" && (await source.mayPush(author))) trusted.add(author);
  }
  // A later plain comment does not withdraw a request for changes.
  const lastWords = new Map(
    reviews
      .filter(({ state }) => DECISIVE.includes(state))
      .map((one) => [one.user?.login ?? "", one]),
  );
  return {
    changes_requested_by: [...lastWords]
      .filter(([login, review]) => trusted.has(login) && asksForChanges(review))
      .map(([login]) => login),
    approvals: reviews.filter(
      ({ state, user }) => state === "APPROVED" && trusted.has(user?.login ?? ""),
    ).length,
    comments: newestOf(remarks.filter(({ author }) => trusted.has(author))),
  };
}

export function newestOf(remarks: readonly Remark[]): Discussion["comments"] {
  return remarks
    .filter(({ text }) => text.trim() !== "")
    .sort((a, b) => a.at - b.at)
    .slice(-NEWEST_COMMENTS)
    .map(({ id, author, text }) => ({ id, author, text: shorten(text, COMMENT_CHARS) }));
}

function asksForChanges(review: RawReview): boolean {
  return CHANGES_REQUESTED.includes(review.state) && !review.dismissed;
}

/** An approval asks nothing of the agent, whatever it says. */
function textOf(review: RawReview): string {
  if (review.state === "APPROVED") return "";
  return review.body || (asksForChanges(review) ? ASKS_FOR_CHANGES : "");
}

function placeOf({ path = "", line, position }: RawComment): string {
  const number = line === undefined ? position : line;
  return number ? `${path}:${number}` : path;
}
