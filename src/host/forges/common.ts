import { type ForgeCheck, type PullState, VERDICT_STATUS } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import type { Api } from "./api.ts";
import { type Discussion, type DiscussionSource, readDiscussion } from "./discussion.ts";
import type { Forge } from "./forge.ts";
import { BODY_CHARS, RawPull, RawStatus, summarize, TITLE_CHARS } from "./shapes.ts";

const REMEMBERED_DISCUSSIONS = 1_000;
/** The forges' times are whole seconds, so one that was just seen may yet cover another change. */
const SETTLED_MS = 2_000;

const STATUS_STATES: Record<string, ForgeCheck["state"]> = {
  success: "passed",
  pending: "running",
  failure: "failed",
  error: "failed",
  warning: "neutral",
  skipped: "neutral",
};

/** The part of a forge in which Gitea follows GitHub's API. */
export function commonForge(
  api: Api,
  source: DiscussionSource,
): Omit<Forge, "rules" | "examineToken" | "examineRules" | "merge" | "rerun" | "tracker"> {
  const discussions = new Map<number, { version: string; since: number; settled?: Discussion }>();
  const listOpen = () => api.list("GET /pulls", RawPull, { state: "open" });
  const findRaw = (pull: number) => api.find("GET /pulls/{pull}", RawPull, { pull });

  /** A discussion is read again only when its pull request has changed. */
  async function discussionOf({ number, updated_at: version }: RawPull): Promise<Discussion> {
    const known = discussions.get(number);
    if (known?.version === version && known.settled) return known.settled;
    const since = known?.version === version ? known.since : Date.now();
    const isSettled = Date.now() - since >= SETTLED_MS;
    const discussion = await readDiscussion(api, source, number);
    if (discussions.size >= REMEMBERED_DISCUSSIONS) discussions.clear();
    discussions.set(number, { version, since, settled: isSettled ? discussion : undefined });
    return discussion;
  }

  return {
    async findPull(branch) {
      const pulls = (await listOpen()).map(summarize);
      const found = pulls.find((pull) => pull.branch === branch && !pull.is_fork);
      return found && { number: found.number, url: found.url };
    },
    async openPull({ branch, base, title, body }) {
      const fields = {
        head: branch,
        base,
        title: title.slice(0, TITLE_CHARS),
        body: body.slice(0, BODY_CHARS),
      };
      const { number, url } = summarize(await api.call("POST /pulls", RawPull, fields));
      return { number, url };
    },
    async editPull(pull, change) {
      await api.attempt("PATCH /pulls/{pull}", {
        pull,
        ...change,
        body: change.body?.slice(0, BODY_CHARS),
      });
    },
    async pull(number) {
      const raw = await findRaw(number);
      return raw && summarize(raw);
    },
    async pulls(numbers) {
      const open = numbers.length > 1 ? await listOpen() : [];
      const states: PullState[] = [];
      for (const number of numbers) {
        const raw = open.find((pull) => pull.number === number) ?? (await findRaw(number));
        if (raw) states.push({ ...summarize(raw), ...(await discussionOf(raw)) });
      }
      return states;
    },
    /** Both forges' combined status is misleading: Gitea's covers only one page. */
    async checks(sha) {
      const statuses = await api.list("GET /commits/{sha}/statuses", RawStatus, { sha });
      const oldestFirst = statuses.sort((a, b) => a.id - b.id);
      const latest = new Map(oldestFirst.map((status) => [status.context.toLowerCase(), status]));
      latest.delete(VERDICT_STATUS);
      return [...latest.values()].map(({ id, context, description, target_url, ...status }) => {
        const state = STATUS_STATES[status.state ?? status.status ?? ""] ?? "unknown";
        const log = state === "failed" ? redact(description).slice(0, LIMITS.log_chars) : "";
        const url = target_url.slice(0, 1_000) || null;
        return { name: context.slice(0, 300), state, run: `status:${id}`, url, log: log || null };
      });
    },
    async setVerdict(sha, state, summary) {
      // GitHub takes 140 characters, and none beyond the basic plane.
      const description = summary.replace(/[\u{10000}-\u{10ffff}]/gu, "").slice(0, 140);
      await api.attempt("POST /statuses/{sha}", {
        sha,
        state,
        description,
        context: VERDICT_STATUS,
      });
    },
  };
}
