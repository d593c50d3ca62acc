import type { Chapter } from "../program.ts";
import { approve, asks, decline, reply } from "./asks.ts";
import { backup, restore } from "./backup.ts";
import { batch } from "./batch.ts";
import { callOperation } from "./call.ts";
import { attach, chat, sessions } from "./chat.ts";
import { deploy } from "./deploy.ts";
import { doctor } from "./doctor.ts";
import { gc } from "./gc.ts";
import { init } from "./init.ts";
import { lead, notes } from "./leads.ts";
import { diff, events, logs, queue, showTask, tasks } from "./look.ts";
import { link, machine } from "./machines.ts";
import { mcp } from "./mcp.ts";
import { memory } from "./memory.ts";
import { arm, disarm, night, revert, review, signOff, train } from "./merging.ts";
import { items, plan } from "./plans.ts";
import { progress } from "./progress.ts";
import { bookmark, search } from "./recall.ts";
import { recipe, schedule } from "./recipes.ts";
import { run } from "./run.ts";
import { sample } from "./sample.ts";
import { service } from "./service.ts";
import { alert, project, settings } from "./settings.ts";
import { board, stack } from "./stacks.ts";
import { status } from "./status.ts";
import { drop, pause, resume, send, stop, task } from "./steer.ts";
import { token } from "./tokens.ts";
import { host, open, up } from "./up.ts";
import { upgrade } from "./upgrade.ts";
import { watch } from "./watch.ts";
import { login, workspace } from "./workspaces.ts";

export const CHAPTERS: readonly Chapter[] = [
  {
    title: "Every day",
    entries: [up, init, run, status, showTask, logs, send, asks, approve, open, doctor],
  },
  {
    title: "Tasks",
    entries: [
      watch,
      diff,
      tasks,
      queue,
      reply,
      decline,
      stop,
      pause,
      resume,
      drop,
      attach,
      task,
      plan,
      items,
      progress,
    ],
  },
  { title: "Merging", entries: [arm, disarm, signOff, review, train, revert, night] },
  { title: "Larger work", entries: [chat, sessions, lead, batch, board, stack, recipe, schedule] },
  { title: "Recall", entries: [search, bookmark, memory, notes, events] },
  { title: "Machines", entries: [host, link, machine, service, gc] },
  {
    title: "Administration",
    entries: [
      project,
      settings,
      alert,
      login,
      workspace,
      token,
      mcp,
      backup,
      restore,
      deploy,
      upgrade,
      sample,
      callOperation,
    ],
  },
];
