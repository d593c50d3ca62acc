import { describe, expect, test } from "vitest";
import { createLinux } from "../../src/host/platform/linux.ts";
import { askSystem, createMacos } from "../../src/host/platform/macos.ts";
import { findTree } from "../../src/host/processes/tree.ts";
import { createSandbox } from "../support/sandbox.ts";

const UNMARKED = "PATH=/usr/bin HOME=/Users/ada";
const MARKED = `${UNMARKED} SLUICE_PROCESS_TREE=home/agent/1/`;
const WORKTREE = "/Users/ada/.sluice/work/tasks/abc";

interface Sample {
  pid: number;
  parent?: number;
  group?: number;
  command: string;
  environment?: string;
  folder?: string;
  state?: string;
  terminal?: string;
  second?: number;
}

const filled = (samples: Sample[]) =>
  [{ pid: process.pid, command: "node sluice.js", environment: UNMARKED }, ...samples].map(
    (sample) => ({
      parent: 1,
      group: sample.pid,
      environment: MARKED,
      folder: WORKTREE,
      state: "S",
      terminal: "??",
      second: 30,
      ...sample,
    }),
  );

/** The files of /proc, as proc(5) lays them out. */
function onLinux(samples: Sample[], boot = "first") {
  const sandbox = createSandbox();
  sandbox.write("proc/sys/kernel/random/boot_id", `${boot}\n`);
  for (const { pid, parent, group, command, environment, state, second } of filled(samples)) {
    const counters = `0 -1 4194560 91 0 0 0 1 2 0 0 20 0 1 0 ${second}00 8192 210`;
    sandbox.write(
      `proc/${pid}/stat`,
      `${pid} (${command}) ${state} ${parent} ${group} ${group} ${counters}`,
    );
    sandbox.write(`proc/${pid}/environ`, `${environment.replaceAll(" ", "\0")}\0`);
  }
  return createLinux(sandbox.folder("proc"));
}

/** The output of ps(1), sysctl(8) and lsof(8). System programs show no environment. */
function onMacos(samples: Sample[], boot = "first") {
  return createMacos((program, args) => {
    if (program.endsWith("sysctl")) return `${boot}\n`;
    const pids = args.includes("-p") && args[args.indexOf("-p") + 1].split(",").map(Number);
    const chosen = filled(samples).filter(({ pid }) => !pids || pids.includes(pid));
    if (program.endsWith("lsof"))
      return chosen.map(({ pid, folder }) => `p${pid}\nfcwd\nn${folder}\n`).join("");
    return chosen
      .map(({ pid, parent, group, command, environment, state, terminal, second }) => {
        const ids = [pid, parent, group].map((id) => String(id).padStart(5)).join(" ");
        const isShown = args.includes("-xEww") && !/^\/(bin|usr|System)\//.test(command);
        const start = `Tue Mar  3 09:15:${second} 2026    `;
        return `${ids} ${state}s   ${terminal.padEnd(8)} ${start} ${command} ${isShown ? environment : ""}\n`;
      })
      .join("");
  });
}

const AGENT = { pid: 500, command: "node a) (b" };

describe.each([
  ["Linux", onLinux],
  ["macOS", onMacos],
])("on what %s says of its processes", (_, on) => {
  /** What is found of an agent that has exited. */
  function leftBehind(samples: Sample[], boot?: string) {
    const leader = { pid: AGENT.pid, started: on([AGENT]).findProcess(AGENT.pid).started };
    const tree = { marks: ["home/agent/1/"], leaders: [leader], folders: [WORKTREE] };
    return findTree(tree, on(samples, boot)).sort((a, b) => a - b);
  }

  test("a process is told from a later one with its pid, and from one that has exited", () => {
    const found = on([AGENT]).findProcess(500);
    expect(found.hasExited).toBe(false);
    expect(on([AGENT]).findProcess(500)).toEqual(found);
    expect(on([{ ...AGENT, second: 31 }]).findProcess(500).started).not.toBe(found.started);
    expect(on([AGENT], "second").findProcess(500).started).not.toBe(found.started);
    expect(on([{ ...AGENT, state: "Z" }]).findProcess(500).hasExited).toBe(true);
    expect(on([]).findProcess(500)).toBeUndefined();
  });

  test("a shell that stayed in the agent's session is found, wherever it works", () => {
    expect(leftBehind([{ pid: 501, group: 500, command: "/bin/sh", folder: "/" }])).toEqual([501]);
  });

  test("a shell in a session of its own is found by the program that it runs", () => {
    const shell = { pid: 501, command: "/bin/zsh -c serve", folder: "/" };
    const server = { pid: 502, parent: 501, group: 501, command: "node server.js", folder: "/" };
    expect(leftBehind([shell, server])).toEqual([501, 502]);
  });

  test("a shell in the worktree is found by a program that it runs in another group", () => {
    const shell = {
      pid: 501,
      command: "/bin/bash -c export PATH=bin; loop",
      folder: `${WORKTREE}/src`,
    };
    const child = { pid: 502, parent: 501, group: 501, command: "/bin/sleep 5" };
    const server = { pid: 503, parent: 501, command: "node server.js" };
    expect(leftBehind([shell, child, server])).toEqual([501, 502, 503]);
  });

  test("a shell that runs only system programs is found where its mark can be read", () => {
    const shell = { pid: 501, command: "/bin/bash -c loop" };
    const child = { pid: 502, parent: 501, group: 501, command: "/bin/sleep 5" };
    expect(leftBehind([shell, child])).toEqual(on === onLinux ? [501, 502] : []);
  });

  test.each([
    [
      "screen",
      [
        { pid: 601, command: "/usr/bin/SCREEN" },
        { pid: 602, parent: 601, command: "/bin/zsh", terminal: "ttys002" },
        { pid: 603, parent: 602, command: "/usr/bin/vim", terminal: "ttys002" },
        { pid: 604, parent: 602, command: "node repl.js", terminal: "ttys002" },
      ],
    ],
    [
      "nohup",
      [
        { pid: 601, command: "/bin/sh script" },
        { pid: 602, parent: 601, group: 601, command: "/bin/sleep 5" },
      ],
    ],
  ])("what a person starts in the worktree with %s during a turn is left alone", (_, theirs) => {
    expect(leftBehind(theirs.map((one) => ({ ...one, environment: UNMARKED })))).toEqual([]);
  });

  test.each([
    ["a terminal", { parent: 601, command: "/bin/zsh", terminal: "ttys002" }],
    ["an unmarked child", { parent: 601, command: "node theirs.js" }],
    ["an unmarked program in its group", { group: 601, command: "node theirs.js" }],
  ])("a marked program does not give away a shell that also has %s", (_, other) => {
    const shell = { pid: 601, command: "/bin/sh script", environment: UNMARKED };
    const marked = { pid: 602, parent: 601, command: "node server.js" };
    expect(leftBehind([shell, marked, { pid: 603, environment: UNMARKED, ...other }])).toEqual([
      602,
    ]);
  });

  test("what a person runs is left alone, even in the worktree", () => {
    const theirs = [
      { pid: 601, command: "/bin/zsh -l", terminal: "ttys001" },
      { pid: 602, command: "/usr/bin/git status", parent: 603 },
      { pid: 603, command: "editor ." },
      { pid: 604, command: "/bin/sh older.sh", second: 29 },
      { pid: 605, command: "/bin/sh next-door.sh", folder: `${WORKTREE}d` },
      { pid: 606, command: "/System/Library/CoreServices/mdworker" },
    ];
    expect(leftBehind(theirs.map((one) => ({ ...one, environment: UNMARKED })))).toEqual([]);
  });

  test("a session's number means nothing after a reboot, or once its pid is another's", () => {
    const stranger = { command: "/bin/sh", environment: UNMARKED, folder: "/", group: 500 };
    expect(leftBehind([{ ...stranger, pid: 501 }], "second")).toEqual([]);
    expect(leftBehind([{ ...stranger, pid: 500, second: 45 }])).toEqual([]);
  });
});

test("macOS is asked for dates in the C layout, and for names in UTF-8", () => {
  const variables = askSystem("/usr/bin/env", []).split("\n");
  expect(variables.filter((line) => line.startsWith("LC_")).sort()).toEqual([
    "LC_CTYPE=en_US.UTF-8",
    "LC_TIME=C",
  ]);
});
