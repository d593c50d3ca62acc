import { Gitlab } from "@gitbeaker/core";
import {
  createRequesterFn,
  type FormattedResponse,
  type RequestOptions,
} from "@gitbeaker/requester-utils";
import * as z from "zod";
import { SECOND_MS } from "../../contract/limits.ts";
import { HostError } from "../wording/host-error.ts";
import type { ForgeAccess } from "./access.ts";
import {
  complaintIn,
  createGuard,
  describeTrouble,
  MOST_PAGES,
  type Named,
  type Reply,
  nonsense,
} from "./trouble.ts";

const NAME = "GitLab";
const TIMEOUT_MS = 30 * SECOND_MS;
const Body = z.union([z.looseObject({}), z.array(z.looseObject({})), z.null()]);

/** For a list. The client follows its pages to the end. */
export const WHOLE = { perPage: 100, showExpanded: false } as const;

/** One or more requests by the client. `project` is the project's full path. */
type Call = (client: Gitlab, project: string) => Promise<unknown>;

/** What GitLab said in place of a success. */
export interface Denial {
  readonly status: number;
  readonly said: string;
}

class DeniedError extends HostError {
  readonly denial: Denial;

  constructor(message: string, denial: Denial) {
    super(message);
    this.denial = denial;
  }
}

export type GitLabApi = ReturnType<typeof openGitLabApi>;

/** One project's REST API. Trouble of any kind is thrown as a `HostError`. */
export function openGitLabApi(access: ForgeAccess) {
  const project = `${access.owner}/${access.repo}`;
  const client = new Gitlab({
    host: access.url.replace(/\/api\/v4$/, ""),
    // GitLab takes every kind of token as a bearer token.
    oauthToken: access.token,
    queryTimeout: TIMEOUT_MS,
    rateLimits: {},
    requesterFn: createRequesterFn(async (_, options) => options, createSender(access)),
  });

  async function send(call: Call): Promise<unknown> {
    try {
      return await call(client, project);
    } catch (error) {
      // The client itself fails only on a later page that is no list.
      throw error instanceof HostError ? error : nonsense(NAME, "a list");
    }
  }

  async function read<Value>(schema: z.ZodType<Value>, call: Call): Promise<Value> {
    const parsed = schema.safeParse(await send(call));
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.findLast((key) => typeof key === "string");
    throw nonsense(NAME, field ? `a request for \`${field}\`` : "a request");
  }

  return {
    read,
    /** Undefined when the answer is one of `absent`. */
    find: <Value>(schema: z.ZodType<Value>, call: Call, absent: readonly number[] = [404]) =>
      read(schema, call).catch((error: unknown) => void denialIn(error, absent)),
    /** Gives nothing on success, and the denial if it has one of the `expected` statuses. */
    attempt: (call: Call, expected: readonly number[] = []): Promise<Denial | undefined> =>
      send(call).then(
        () => undefined,
        (error: unknown) => denialIn(error, expected),
      ),
  };
}

function denialIn(error: unknown, expected: readonly number[]): Denial {
  if (error instanceof DeniedError && expected.includes(error.denial.status)) return error.denial;
  throw error;
}

/** The client's own sender repeats a write after a 502, which could post it twice. */
function createSender({ owner, repo }: ForgeAccess) {
  const forge = { name: NAME, owner, repo };
  const guarded = createGuard(forge);

  return (endpoint: string, options: RequestOptions = {}): Promise<FormattedResponse> => {
    const { method = "GET", prefixUrl, searchParams = "", headers, body, signal } = options;
    const url = new URL(endpoint, prefixUrl?.replace(/\/?$/, "/"));
    url.search = searchParams;
    const route = `${method} ${url.pathname.replace(/^.*?\/api\/v4(\/projects\/[^/]+(?=\/))?/, "")}`;

    return guarded(route, async () => {
      if (Number(url.searchParams.get("page")) > MOST_PAGES) throw nonsense(NAME, route);
      // A redirect would turn a write into a read that seems to succeed.
      const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
      const reply = { status: response.status, headers: Object.fromEntries(response.headers) };
      if (response.ok && url.pathname.endsWith("/trace")) return { ...reply, body: response.body };

      const data = Body.safeParse(parseJson(await response.text())).data;
      if (!response.ok) throw refusal(forge, route, { ...reply, url: url.href, data });
      if (data === undefined) throw nonsense(NAME, route);
      return { ...reply, body: data };
    });
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A complaint is a text, a list, or a list for each field, under one of three names. */
const Complaint = z
  .object({ message: z.unknown(), error_description: z.unknown(), error: z.unknown() })
  .partial()
  .transform(({ message, error_description, error }) => message ?? error_description ?? error ?? "")
  .transform((said) => ({ message: typeof said === "string" ? said : JSON.stringify(said) }));

function refusal(forge: Named, route: string, reply: Reply): HostError {
  if (reply.status < 400) {
    return new HostError(
      `${NAME} sends ${route} to another address. If the project has moved, set the forge's "url" and "repo".`,
    );
  }
  const response = { ...reply, data: Complaint.safeParse(reply.data).data };
  const trouble = describeTrouble(forge, route, Object.assign(new Error(), { response }));
  if (trouble.retryAfterMs !== undefined) return trouble;
  return new DeniedError(trouble.message, { status: reply.status, said: complaintIn(response) });
}
