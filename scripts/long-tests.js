// The tests that run only with SLUICE_TEST_LONG=1. Each is a file, and a pattern for names in it.

/** They need a toolchain that the tests cannot install, or a program's own screens. */
const NEED_MORE = [
  ["test/e2e/proof.test.ts", /from the machine's own toolchain/],
  ["test/host/runners.test.ts", /from the machine's own toolchain/],
  ["test/host/terminal.test.ts", /the real Claude Code asks for trust once/],
];

/** They do at full size what other tests do in small. */
const AT_SCALE = [
  ["test/cli/package.test.ts", /an install from a git URL/],
  ["test/dashboard/every-control.test.ts", /every edit form|a double click on any button/],
  ["test/e2e/batches.test.ts", /twelve packets on two hosts/],
  ["test/e2e/crashes.test.ts", /fifty tasks/],
  ["test/e2e/flaky.test.ts", /thirty tasks/],
  ["test/e2e/free-plan.test.ts", /5,000 sessions/],
  ["test/e2e/on-demand.test.ts", /twenty tasks/],
  ["test/e2e/main-job.test.ts", /in a clone of Sluice itself/],
  ["test/mishaps/seeds.test.ts", /what lands was judged/],
];

/** They repeat a test that always runs, on a slower forge or agent, or with another kind of damage. */
const VARIANTS = [
  ["test/dashboard/review.test.ts", /at 1280 px/],
  ["test/e2e/on-demand.test.ts", /a host that cannot push/],
  ["test/e2e/pull-requests.test.ts", /Gitea' (a failing status|a base that needs|a stack of)/],
  ["test/e2e/pull-requests.test.ts", /GitLab stand-in' (?!a stack of)/],
  ["test/e2e/pull-requests.test.ts", /GitLab stand-in (init takes|a project that only)/],
  ["test/e2e/real-agents.test.ts", / acp: /],
  ["test/e2e/sandbox.test.ts", /the real acp agent/],
  ["test/e2e/server-damage.test.ts", /(was|is) (truncated|overwritten (at|in its s))/],
  ["test/e2e/train.test.ts", /(Gitea|GitLab stand-in)'/],
  ["test/host/drivers.test.ts", /acp program (tells|stops after)/],
  ["test/host/forge-contract.test.ts", /Gitea' (a train lands by (merge|rebase)|checks are read)/],
  ["test/host/forge-contract.test.ts", /GitLab stand-in' (a train lands by merge|a moved base)/],
  ["test/host/gitlab.test.ts", /with the method .*, a (rebase|squash) lands/],
];

export const LONG = [...NEED_MORE, ...AT_SCALE, ...VARIANTS];

export function isListed(tests, file, name) {
  return tests.some(([where, pattern]) => where === file && pattern.test(name));
}
