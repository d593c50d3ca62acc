import type { Chapter } from "../program.ts";
import { alert } from "./alerts.ts";
import { approve, asks, decline, reply } from "./asks.ts";
import { attach } from "./attach.ts";
import { evidence } from "./attachments.ts";
import { attempts, choose } from "./attempts.ts";
import { backup, restore } from "./backup.ts";
import { batch } from "./batch.ts";
import { board } from "./board.ts";
import { bookmark } from "./bookmarks.ts";
import { callOperation } from "./call.ts";
import { chat } from "./chat.ts";
import { items } from "./checklist.ts";
import { completionOf } from "./completion.ts";
import { deploy } from "./deploy.ts";
import { diff } from "./diff.ts";
import { digest } from "./digest.ts";
import { doctor } from "./doctor.ts";
import { flaky } from "./flaky.ts";
import { gc } from "./gc.ts";
import { host } from "./host.ts";
import { init } from "./init.ts";
import { lead } from "./leads.ts";
import { link } from "./link.ts";
import { login } from "./login.ts";
import { events, logs, queue, showTask, tasks } from "./look.ts";
import { machine } from "./machines.ts";
import { mcp } from "./mcp.ts";
import { memory } from "./memory.ts";
import { arm, disarm, revert, review, signOff, train } from "./merging.ts";
import { night } from "./night.ts";
import { notes } from "./notes.ts";
import { open } from "./open.ts";
import { person } from "./people.ts";
import { plan } from "./plans.ts";
import { progress } from "./progress.ts";
import { project } from "./projects.ts";
import { recipe } from "./recipes.ts";
import { run } from "./run.ts";
import { sample } from "./sample.ts";
import { schedule } from "./schedules.ts";
import { search } from "./search.ts";
import { service } from "./service.ts";
import { sessions } from "./sessions.ts";
import { settings } from "./settings.ts";
import { stack } from "./stacks.ts";
import { status } from "./status.ts";
import { drop, pause, resume, send, stop } from "./steer.ts";
import { checkout, describe, edit, path, preview, shell, submit } from "./take-over.ts";
import { task } from "./task.ts";
import { token } from "./tokens.ts";
import { down, up } from "./up.ts";
import { upgrade } from "./upgrade.ts";
import { watch } from "./watch.ts";
import { workspace } from "./workspaces.ts";

export const CHAPTERS: readonly Chapter[] = [
  {
    title: "Every day",
    entries: [
      up,
      init,
      run,
      status,
      showTask,
      logs,
      send,
      asks,
      approve,
      digest,
      open,
      doctor,
      down,
    ],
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
      evidence,
    ],
  },
  {
    title: "Trying and taking over",
    entries: [preview, checkout, path, shell, edit, submit, describe, attempts, choose],
  },
  { title: "Merging", entries: [arm, disarm, signOff, review, train, revert, night, flaky] },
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
      person,
      token,
      mcp,
      backup,
      restore,
      deploy,
      upgrade,
      sample,
      completionOf(() => CHAPTERS),
      callOperation,
    ],
  },
];
