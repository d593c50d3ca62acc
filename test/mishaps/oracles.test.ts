import { expect, test } from "vitest";
import { calmDown } from "./calm.ts";
import { install } from "./installation.ts";
import { actAsOwner } from "./owner.ts";
import { actAsPerson } from "./person.ts";
import { type Scene, setScene } from "./scene.ts";
import { findLostWork } from "./what-is-kept.ts";
import { judgeLandings, listLandings } from "./what-landed.ts";

/** Moves the base as a faulty Sluice might, by default to a tree that the check has passed. */
function forgeLanding({ repository, passedTrees }: Scene, script: string, isChecked = true): void {
  repository.sh(`git fetch -q; git checkout -q --detach origin/main; ${script}
    git add -A; git commit -q --allow-empty -m Land; git push -q --force origin HEAD:main
    if ${isChecked}; then git rev-parse 'HEAD^{tree}' >> '${passedTrees}'; fi`);
}

function writeForTask({ ledger }: Scene, { isArmed = true } = {}): string {
  if (isArmed) ledger.armed.add("a");
  return `echo '${ledger.newLine({ author: "agent", task: "a" })}' >> a.txt`;
}

const FAULTS: Record<string, (scene: Scene) => unknown> = {
  unchecked: (scene) => forgeLanding(scene, writeForTask(scene), false),
  unapproved: (scene) => forgeLanding(scene, writeForTask(scene, { isArmed: false })),
  "written by nobody": (scene) => forgeLanding(scene, "echo ======= > a.txt"),
  "base rewritten": (scene) => forgeLanding(scene, "git commit -q --amend -m Other"),
  undone: (scene) => forgeLanding(scene, "rm shared.txt"),
  lost: ({ ledger }) => ledger.written.add(ledger.newLine({ author: "agent", task: "a" })),
  "landed twice"(scene) {
    forgeLanding(scene, writeForTask(scene));
    forgeLanding(scene, writeForTask(scene));
  },
  "left behind"(scene) {
    scene.ledger.expectedEdits.add(scene.ledger.newLine({ author: "editor", task: "a" }));
    forgeLanding(scene, writeForTask(scene));
  },
  async "came back"(scene) {
    await actAsPerson(scene, { do: "person commits", file: "private.txt" });
    const withFile = scene.repository.tip();
    await actAsPerson(scene, { do: "person rewinds" });
    forgeLanding(scene, `git checkout -q ${withFile} private.txt`);
  },
};

test("each fault breaks its own rule, and no other", async () => {
  const sluice = await install();
  for (const [rule, cause] of Object.entries(FAULTS)) {
    const scene = await setScene(sluice);
    await cause(scene);
    const violations = [...judgeLandings(scene, listLandings(scene)), ...findLostWork(scene)];
    expect(violations).toMatchObject([{ rule }]);
  }
});

test("a task that only retries is stuck", async () => {
  const scene = await setScene(await install());
  scene.repository.git("update-ref -d refs/heads/main");
  await actAsOwner(scene, { do: "owner starts", task: "a", merge: "auto" });
  expect(await calmDown(scene, 1_000)).toMatchObject([{ rule: "stuck" }]);
});
