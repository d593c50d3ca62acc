// Seatbelt itself runs only on a Mac. This reads its profile by the rule that the last match counts.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openEnvironment } from "../../src/host/environment/environment.ts";
import { seatbelt } from "../../src/host/environment/seatbelt.ts";
import { NO_USER_GIT } from "../../src/host/git/user-git.ts";
import { loadHostConfig } from "../../src/host/home/config.ts";
import { hostPaths } from "../../src/host/home/paths.ts";
import { encloseAgent } from "../../src/host/logins/agent-needs.ts";
import { createSandbox, SLUICE } from "../support/sandbox.ts";

function allows(profile: string, operation: string, path: string): boolean {
  const rules = [
    ...profile.matchAll(/^\((allow|deny) ([^("]+?)(?: \((subpath|literal) (".*")\))?\)$/gm),
  ];
  const matching = rules.filter(([, , operations, filter, quoted]) => {
    const named = quoted && JSON.parse(quoted);
    const isFor = operations
      .split(" ")
      .some((each) => each === "default" || operation.startsWith(each.replace("*", "")));
    return (
      isFor && (!filter || path === named || (filter === "subpath" && path.startsWith(`${named}/`)))
    );
  });
  return matching.at(-1)?.[1] === "allow";
}

test("the profile shows an agent its folder, its tools and its instructions, and nothing else of the user's", () => {
  const sandbox = createSandbox();
  const home = sandbox.folder('us"er');
  vi.stubEnv("HOME", home);
  vi.stubEnv("CLAUDE_CONFIG_DIR", undefined);
  vi.stubEnv("PATH", `${sandbox.folder('us"er/.nvm/bin')}:/usr/bin`);
  onTestFinished(() => void vi.unstubAllEnvs());
  sandbox.write(join(home, ".sluice/host.json"), '{"profiles": {"claude": {"engine": "claude"}}}');
  const instructions = sandbox.write(join(home, ".claude/CLAUDE.md"), "Be brief.");
  const paths = hostPaths(join(home, ".sluice"));
  const config = loadHostConfig(paths.home);
  const context = {
    paths,
    config,
    sluiceProgram: SLUICE,
    sandbox: { confiner: seatbelt, problem: null, hasOverlays: false },
  };
  const folder = sandbox.folder('us"er/.sluice/work/tasks/own');
  const environment = openEnvironment(context, {
    folder,
    user: NO_USER_GIT,
    repository: { id: "shop", repo: "https://example.test/shop" },
  });
  const profile = config.profiles.find(({ name }) => name === "claude");
  const { wrapper, variables } = encloseAgent(context, environment, profile, {
    folder: join(paths.conversations, "one"),
  });

  const rights = (path: string) =>
    ["read", "write"].filter((right) => allows(wrapper[2], `file-${right}-data`, path)).join();
  const { HOME, TMPDIR, CLAUDE_CONFIG_DIR } = variables;
  const own = [folder, HOME, TMPDIR, CLAUDE_CONFIG_DIR, realpathSync(join(HOME, ".cache"))];
  expect(own.map((path) => rights(join(path, "file")))).toEqual(own.map(() => "read,write"));
  expect(own.filter((path) => allows(wrapper[2], "file-write-unlink", path))).toEqual([]);
  expect([instructions, join(home, ".nvm/bin/node"), "/usr/bin/git"].map(rights)).toEqual([
    "read",
    "read",
    "read",
  ]);
  const hidden = [
    ".ssh/id",
    ".claude/settings.json",
    ".sluice/credentials.json",
    ".sluice/work/tasks/other/file",
    ".cache/file",
    "../file",
  ];
  expect(hidden.map((path) => rights(join(home, path)))).toEqual(hidden.map(() => ""));
  expect(realpathSync(join(CLAUDE_CONFIG_DIR, "CLAUDE.md"))).toBe(instructions);
  expect(realpathSync(join(HOME, ".nvm"))).toBe(join(home, ".nvm"));
});
