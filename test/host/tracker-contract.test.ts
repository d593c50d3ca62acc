import { describe, expect, test } from "vitest";
import { lacksGitea, startGitea } from "../support/gitea.ts";
import { startGitHub } from "../support/github.ts";
import { startGitLab } from "../support/gitlab.ts";
import { startLandingHost } from "../support/landing.ts";
import { startLinear } from "../support/linear.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox } from "../support/sandbox.ts";

const withLinear = async (sandbox) =>
  Object.assign(await startLinear(), { repo: createRepository(sandbox) });
const TASK = "abcdef123456";

async function setUp(start) {
  const sandbox = createSandbox();
  const remote = await start(sandbox);
  const { perform } = await startLandingHost(sandbox, remote);
  const linear = start === withLinear ? { team: "ENG", token_env: "LINEAR_API_KEY" } : null;
  const question = {
    label: "sluice",
    followed: [],
    imported: [],
    known: null,
    first_look_ms: 0,
    interval_ms: 100,
  };
  return {
    remote,
    ask: (request) => perform({ kind: "issue", linear, request }),
    look: (changes = {}) => perform({ kind: "tracker", linear, ...question, ...changes }),
  };
}

describe.for([
  { name: "the GitHub stand-in", start: startGitHub },
  { name: "the GitLab stand-in", start: startGitLab },
  { name: "the Linear stand-in", start: withLinear },
  { name: "Gitea", start: startGitea, isSkipped: lacksGitea },
])("issues on $name", ({ start, isSkipped }) => {
  test.skipIf(isSkipped)(
    "are found by their label, followed, told of their task once, and closed",
    async () => {
      const { remote, ask, look } = await setUp(start);
      const [first, , second] = [
        await remote.openIssue("Carts", "stranger"),
        await remote.openIssue("Unlabelled", "owner"),
        await remote.openIssue("Coupons", "owner"),
      ];
      await remote.labelIssue(second, "sluice", "owner");
      await remote.labelIssue(first, "sluice", "colleague");
      await remote.labelIssue(first, "bug", "owner");
      // Anyone can write Sluice's mark.
      await remote.commentOnIssue(first, "stranger", `Sluice task \`${TASK}\``);
      expect((await look()).labelled).toMatchObject([
        {
          reference: first,
          title: "Carts",
          body: "About Carts",
          author: { name: "stranger", is_insider: false },
          labelled_by: { name: "colleague" },
        },
        { reference: second, labelled_by: { name: "owner", is_insider: true } },
      ]);
      expect((await ask({ action: "list", label: "unknown" })).issues).toEqual([]);

      const report = (text: string, state) =>
        ask({ action: "report", reference: first, task: TASK, text, state });
      await report("Queued.", null);
      await remote.commentOnIssue(first, "colleague", "Round it");
      await report("Working.", "started");
      const followed = [first, second].map((reference) => ({ reference, pull: null }));
      await remote.closeIssue(second);
      const seen = await look({ followed });
      expect(seen.labelled).toEqual([]);
      expect(seen.followed).toMatchObject([
        {
          is_closed: false,
          comments: [{ author: { name: "colleague" }, text: "Round it" }],
        },
        { is_closed: true },
      ]);

      await report("Merged.", "completed");
      expect(await remote.readIssue(first)).toEqual({
        isOpen: false,
        comments: [`Sluice task \`${TASK}\``, `Merged.\n\nSluice task \`${TASK}\``, "Round it"],
      });
    },
  );
});

const reportOn = (reference, text) => ({
  action: "report",
  reference,
  task: TASK,
  text,
  state: null,
});
const marked = (text) => `${text}\n\nSluice task \`${TASK}\``;

test("a GitHub App keeps its one comment, though no bot's mark keeps an issue from starting", async () => {
  const { remote, ask, look } = await setUp(startGitHub);
  const reference = await remote.openIssue("Carts", "owner");
  await remote.labelIssue(reference, "sluice", "owner");
  await remote.commentOnIssue(reference, "app[bot]", marked("Queued."));
  await remote.commentOnIssue(reference, "echo[bot]", marked("In short."));
  expect((await look()).labelled).toMatchObject([{ reference }]);
  await ask(reportOn(reference, "Working."));
  expect((await remote.readIssue(reference)).comments).toEqual(
    ["Working.", "In short."].map(marked),
  );

  // An issue in no known state has not been closed.
  remote.state.issues[0].state = "puzzling";
  await expect(look({ followed: [{ reference, pull: null }] })).rejects.toThrow(/not describe/);
});

test.each([
  ["GitLab", startGitLab],
  ["Linear", withLinear],
])("on %s, another machine's report is neither edited nor sent to the agent", async (_, start) => {
  const { remote, ask, look } = await setUp(start);
  const reference = await remote.openIssue("Carts", "owner");
  await remote.commentOnIssue(reference, "colleague", marked("Queued."));
  for (const text of ["Working.", "Waiting."]) await ask(reportOn(reference, text));
  expect((await remote.readIssue(reference)).comments).toEqual(["Queued.", "Waiting."].map(marked));
  expect((await look({ followed: [{ reference, pull: null }] })).followed[0].comments).toEqual([]);
});

test("Linear's trouble is named, and is never taken for an empty list", async () => {
  const { remote, look } = await setUp(withLinear);
  const JSON_TYPE = { "content-type": "application/json" };
  const limited = { errors: [{ message: "Slow down", extensions: { code: "RATELIMITED" } }] };
  const faults = [
    [(response) => response.destroy(), /does not answer/],
    [(response) => response.writeHead(502).end("Bad gateway"), /failing: HTTP 502/],
    [(response) => response.writeHead(400, JSON_TYPE).end(JSON.stringify(limited)), /rate limit/],
    [(response) => response.writeHead(401, JSON_TYPE).end('{"errors":[]}'), /rejects the key/],
    [(response) => response.writeHead(200).end("<html>"), /does not describe/],
    [
      (response) => response.writeHead(200, JSON_TYPE).end('{"data":{"issues":{}}}'),
      /does not describe/,
    ],
  ];
  for (const [fault, reason] of faults) {
    remote.fault = fault;
    await expect(look()).rejects.toThrow(reason);
  }
  remote.fault = undefined;
  await expect(look({ linear: { team: "OPS", token_env: "LINEAR_API_KEY" } })).rejects.toThrow(
    /no team OPS/,
  );
  await expect(look({ linear: { team: "ENG", token_env: "UNSET" } })).rejects.toThrow(
    /UNSET is not set/,
  );
});
