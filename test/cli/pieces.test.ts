import { describe, expect, test } from "vitest";
import { CHAPTERS } from "../../src/cli/commands/index.ts";
import { deployedUrls } from "../../src/cli/deploy/wrangler.ts";
import { detectRepository } from "../../src/cli/repository/detect.ts";
import { detectForge } from "../../src/cli/repository/forge.ts";
import { launchdPlist, systemdUnit } from "../../src/cli/service/unit.ts";
import { table } from "../../src/cli/terminal/layout.ts";
import { truncate, wrap } from "../../src/cli/terminal/width.ts";
import { COMMANDS } from "../../src/cli/wording.ts";
import { splitList } from "../../src/client/format.ts";
import { OPERATIONS } from "../../src/contract/index.ts";
import { SAMPLE_PROFILE } from "../../src/contract/sample.ts";
import { phrase } from "../../src/contract/phrase.ts";
import { holdInPageWords } from "../../src/dashboard/components/wording.ts";
import { loadHostConfig } from "../../src/host/home/config.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox } from "../support/sandbox.ts";
import { createMachine } from "../support/sluice.ts";

describe("init finds", () => {
  test.for([
    ["git@github.com:a/b.git", "github"],
    ["ssh://git@github.example.com/a/b", "github"],
    ["git@codeberg.org:a/b.git", "gitea"],
    ["https://gitlab.com/a/b/c.git", "gitlab"],
    ["ssh://git@altssh.gitlab.com:443/a/b.git", "gitlab"],
    ["git@example.com:github.com/b.git", undefined],
    ["/srv/github.com/b.git", undefined],
  ])("the forge of %s", async ([repo, kind]) => {
    expect(await detectForge(repo)).toBe(kind);
  });

  test("the remote's base from another branch, and leaves a token out of its address", () => {
    const repository = createRepository(createSandbox(), { name: "Café Shop" });
    repository.sh(
      "git remote set-url origin https://me:token@example.com/a/b.git; git checkout -qb idea",
    );
    expect(detectRepository(repository.checkout, {})).toMatchObject({
      name: "cafe-shop",
      repo: "https://example.com/a/b.git",
      base: "main",
      otherBranch: "idea",
    });
  });

  test("that a folder is no checkout, or has no commit", () => {
    const sandbox = createSandbox();
    expect(() => detectRepository(sandbox.root, {})).toThrow("git init");
    sandbox.sh("git init -q");
    expect(() => detectRepository(sandbox.root, {})).toThrow("git commit");
  });
});

test("the sample's script is never the default while there is another agent", () => {
  const machine = createMachine(createSandbox(), "sluice");
  machine.configure({ profiles: { [SAMPLE_PROFILE]: "true", mine: "true" } });
  expect(loadHostConfig(machine.home).profiles.at(-1).name).toBe(SAMPLE_PROFILE);
});

test("host.json refuses a label that no task could name", () => {
  const machine = createMachine(createSandbox(), "sluice");
  machine.configure({ labels: ["two\nlines"] });
  expect(() => loadHostConfig(machine.home)).toThrow("labels.0: must be one line");
});

test("each operation that is reworded exists, and so does its command", () => {
  const commands = CHAPTERS.flatMap(({ entries }) => entries).flatMap(({ name, commands = [] }) => [
    name,
    ...commands.map((each) => `${name} ${each.name}`),
  ]);
  expect(commands).toEqual(expect.arrayContaining(Object.values(COMMANDS)));
  expect(OPERATIONS.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(COMMANDS)));
});

test("the dashboard says an operation's button and a setting's label, and leaves a user's words alone", () => {
  const parts = phrase`Use \`resurrect\`, or set \`stall_minutes\` or \`plan_reason\`. See ${"`drop`"}.`;
  expect(holdInPageWords({ kind: "failed", reason: "", parts })).toBe(
    "Use “Bring back”, or set “Longest silence, in minutes” or “plan reason”. See `drop`.",
  );
});

test("a list is parted at commas and lines, but not inside brackets", () => {
  expect(splitList("a, *.{b,{c,d}},,test (linux, 20)\r\nopen(\ne,f")).toEqual([
    "a",
    "*.{b,{c,d}}",
    "test (linux, 20)",
    "open(",
    "e",
    "f",
  ]);
});

test("columns line up around wide characters", () => {
  expect(
    table([
      ["修复 登录", "a"],
      ["🔥", "b"],
      ["fix", "c"],
    ]),
  ).toBe("  修复 登录  a\n  🔥         b\n  fix        c");
});

test("text is cut and wrapped by the columns that it takes, whatever its colours", () => {
  expect(truncate("✗ the check failed", 8)).toBe("✗ the c…");
  expect(truncate("\u001b[31m修复登录\u001b[39m", 6)).toBe("\u001b[31m修复…\u001b[0m");
  expect(truncate("e\u0301te\u0301 👨‍👩‍👧", 6)).toBe("e\u0301te\u0301 👨‍👩‍👧");
  expect(wrap("  one two 修复 https://example.com/long", 9)).toEqual([
    "  one two",
    "修复",
    "https://example.com/long",
  ]);
});

describe("a service", () => {
  const service = {
    command: ["/my node", "100%", "$x"],
    environment: { A: 'a "b" & <c>' },
    logFile: "/log",
  };

  test("keeps odd words whole, and its agents alive through a restart", () => {
    expect(systemdUnit(service)).toContain(
      'ExecStart="/my node" "100%%" "$$x"\nEnvironment="A=a \\"b\\" & <c>"',
    );
    expect(systemdUnit(service)).toContain("KillMode=process");
    expect(launchdPlist(service)).toContain('<key>A</key><string>a "b" &amp; &lt;c&gt;</string>');
    expect(launchdPlist(service)).toContain("<key>AbandonProcessGroup</key><true/>");
  });

  test("is not throttled by launchd", () => {
    expect(launchdPlist(service)).toContain("<key>ProcessType</key><string>Interactive</string>");
  });

  test.runIf(process.platform === "linux")(
    "on Linux, is installed and removed through systemctl",
    async () => {
      const sandbox = createSandbox();
      sandbox.write("bin/systemctl", `#!/bin/sh\necho "$@" >> '${sandbox.root}/calls'`, 0o755);
      const machine = createMachine(sandbox, "sluice");
      await machine.cli(["service", "install", "--", "--port", "9000"]);
      expect(sandbox.sh("cat user/.config/systemd/user/sluice.service")).toContain(
        '"up" "--no-sign-in" "--port" "9000"',
      );
      await machine.cli(["service", "uninstall"]);
      expect(sandbox.sh("cat calls; ls user/.config/systemd/user")).toMatch(
        /enable sluice.service\n.*restart[^]*disable --now sluice.service$/,
      );
    },
  );
});

test("a deployment's addresses are read from wrangler's record", () => {
  const record = (targets) =>
    `{"type":"wrangler-session"}\n${JSON.stringify({ type: "deploy", targets })}\n`;
  expect(
    deployedUrls(record(["https://sluice.me.workers.dev", "sluice.example.com (custom domain)"])),
  ).toEqual(["https://sluice.me.workers.dev", "https://sluice.example.com"]);
  expect(deployedUrls(record(undefined))).toEqual([]);
});
