import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createRepository, type RepositoryOptions } from "./repository.ts";
import { createSandbox, until, waitForFile } from "./sandbox.ts";
import { type SluiceOptions, startSluice } from "./sluice.ts";

/**
 * A real installation with one project, unless the policy is null. Its agent runs the next of its
 * task's shell scripts in each turn, and writes down what it was told.
 */
export async function startScripted(
  policy = {},
  source: RepositoryOptions = {},
  options: SluiceOptions = {},
) {
  const sandbox = options.sandbox ?? createSandbox();
  const turns = sandbox.folder("turns");
  const agent = `n=1; while [ -e "${turns}/$SCRIPT.$n.heard" ]; do n=$((n + 1)); done`;
  const profiles = {
    ...options.profiles,
    scripted: `input=$(cat); SCRIPT=$(echo "$input" | grep -o 'script-[0-9]*' | head -n 1); ${agent}; echo "$input" > "${turns}/$SCRIPT.$n.heard"; . "${turns}/$SCRIPT.$n"`,
  };
  const sluice = await startSluice({ ...options, sandbox, profiles });
  const repo = createRepository(sandbox, source);
  if (policy) await sluice.addProject({ checkout: repo.checkout, ...policy }, repo);
  const scripts = new Map<string, string>();
  let gates = 0;

  /** Waits for a task's open ask of one kind. */
  async function waiting(task, kind = "merge") {
    const find = async () =>
      (await sluice.call("list_asks", {})).asks.find(
        (ask) => ask.task === task.id && ask.kind === kind,
      );
    return until(find, 30_000).catch(async () => {
      throw new Error(`No ${kind} ask: ${JSON.stringify(await sluice.details(task), null, 2)}`);
    });
  }

  return {
    sluice,
    repo,
    waiting,

    run: async (eachTurn: string[], { prompt = "Do the work", ...input } = {}) => {
      const name = `script-${scripts.size + 1}`;
      for (const [index, script] of eachTurn.entries())
        sandbox.write(join(turns, `${name}.${index + 1}`), script);
      const task = await sluice.start("scripted", { ...input, prompt: `${prompt}\n${name}` });
      scripts.set(task.id, name);
      return task;
    },

    /** What the agent was told in a turn, counted from 1. Undefined if it has had no such turn. */
    heard: (task, turn: number) => {
      const file = join(turns, `${scripts.get(task.id)}.${turn}.heard`);
      return existsSync(file) ? readFileSync(file, "utf8") : undefined;
    },

    approve: async (task, kind = "merge") => {
      await sluice.call("answer_ask", { ask: (await waiting(task, kind)).id, answer: "approve" });
    },

    /** Holds a script at `wait` until the test opens it. */
    gate: () => {
      const file = join(turns, `gate-${++gates}`);
      return {
        wait: `touch '${file}.reached'; ${waitForFile(file)}`,
        reached: () => until(() => existsSync(`${file}.reached`)),
        open: () => sandbox.write(file, ""),
      };
    },

    /** Waits until a ref that the task's details name has the file, and gives its text. */
    kept: (task, path: string) =>
      until(async () => {
        const shows = (await sluice.details(task)).kept.map(
          ({ repository, ref }) => `git -C '${repository}' show '${ref}:${path}'`,
        );
        return sandbox.sh([...shows, "false"].join(" || "));
      }, 20_000),

    events: async (type: string) =>
      (await sluice.call("list_events", { limit: 200 })).events.filter(
        (event) => event.type === type,
      ),

    library: () => createRepository(sandbox, { name: "library" }),

    /** Stops this installation, and restores a backup into a new one. */
    restoreElsewhere: async (backup: string) => {
      await sluice.server.kill("SIGTERM");
      const restored = await startSluice({ profiles });
      const { code, stderr } = await restored.cli(["restore", backup]);
      if (code !== 0) throw new Error(stderr);
      return restored;
    },
  };
}
