export const ADD_WORKFLOW_SCOPE =
  "Give the token the `workflow` scope: run `gh auth refresh --scopes workflow` where the host runs. For a fine-grained token or an app, it is write access to Workflows.";
export const USE_CLASSIC_TOKEN =
  "Fine-grained tokens have no permission for checks. Use `gh auth login --scopes workflow`, or a classic token with the scopes `repo` and `workflow`.";
export const SIGN_COMMITS =
  "Set `commit.gpgsign` in your checkout, with a key that the forge knows as yours, and use the method `squash` or `merge`. Or drop the rule.";
export const GIVE_GITEA_A_KEY =
  "Give Gitea a key to sign merges with, under `[repository.signing]` in its app.ini, or drop the rule.";
export const LEAVE_MERGE_QUEUE =
  "Sluice tests and merges in a queue of its own. Turn the merge queue off for this branch, or let the token's account bypass it.";
export const RESOLVE_THREADS =
  "Resolve the pull request's review threads on the forge. Agents act on them, but do not resolve them.";
export const GET_APPROVAL =
  "Have a person approve the pull request on the forge, or drop the rule.";
export const ALLOW_MERGING = "Let the token's account merge into this branch.";

const LACKS_WORKFLOW_SCOPE = /without [`'"]?workflows?[`'"]? (scope|permission)/i;

/** The forges give no codes for their refusals, only these words. */
const CURES: readonly (readonly [RegExp, string])[] = [
  [LACKS_WORKFLOW_SCOPE, ADD_WORKFLOW_SCOPE],
  [/merge queue/i, LEAVE_MERGE_QUEUE],
  [/wont sign/i, GIVE_GITEA_A_KEY],
  [/signature|signed/i, `${SIGN_COMMITS} Commits that are pushed already must be signed by hand.`],
  [/conversation|thread/i, RESOLVE_THREADS],
  [
    /(merges|merge commits|merge method).* not allowed|merge style|not contain merge commits|be rebased/i,
    "Set the project's merge method to one that the forge allows. `sluice doctor` lists them.",
  ],
  [/approv|review/i, GET_APPROVAL],
  [/work in progress/i, "Take the WIP prefix off the pull request's title."],
  [/protected file/i, "Merge it by hand, or take those files out of the branch's rule."],
  [/not (authorized|allowed) to (push|merge)|protected ref|\blocked/i, ALLOW_MERGING],
  [
    /not accessible by|required scope/i,
    "Give the token write access to the repository's contents and pull requests.",
  ],
];

/** Checks and a branch that is behind catch up with no one's help. */
const PASSES_BY_ITSELF = /status check|in progress|waiting for|behind|out of date|up.to.date/i;

export function lacksWorkflowScope(refusal: string): boolean {
  return LACKS_WORKFLOW_SCOPE.test(refusal);
}

/** What a person must do about a refused merge. Null where trying again may be enough. */
export function cureFor(refusal: string): string | null {
  // The quoted name of a check or a workflow can hold any word.
  const words = refusal.replace(/"[^"]*"|(?<=workflows? )'[^']*'/gi, "");
  const cures = CURES.filter(([pattern]) => pattern.test(words)).map(([, cure]) => cure);
  if (cures.length > 0) return cures.join(" ");
  return PASSES_BY_ITSELF.test(words)
    ? null
    : "Meet that rule or change it on the forge. `sluice doctor` lists the branch's rules.";
}
