import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { post } from "../../client/request.ts";
import { httpFetch } from "../../io/http.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { findFileDamage } from "./database-file.ts";

export interface Damage {
  readonly file: string;
  /** What is wrong with the file, such as "is empty". */
  readonly problem: string;
}

interface Checked {
  readonly damaged: readonly { workspace: string; id: string; problem: string | null }[];
}

/** The server's other databases, by their folder, and what it costs to start one afresh. */
const LESSER_LOSSES = {
  "sluice-Transcript": "It held the transcript of one session.",
  "sluice-Directory":
    'It held only the names of the workspaces: "sluice workspace create NAME" lists each again.',
  "sluice-OauthStore": "MCP clients that signed in through a browser must do so again.",
  "sluice-McpStream": "No work is lost.",
};
const WORKSPACES = "sluice-Workspace";

/** workerd's own list of alarms. A workspace sets its alarm again as it works. */
const ALARMS = "metadata.sqlite";

function listFiles(kind: string): string[] {
  const folder = homePath("server/data", kind);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".sqlite")).map((name) => join(folder, name));
}

function findDamage(files: readonly string[]): Damage[] {
  return files.flatMap((file) => {
    const problem = findFileDamage(file);
    return problem === undefined ? [] : { file, problem };
  });
}

/** The workspaces' files that are plainly broken. It only reads them. */
export function findBrokenFiles(): Damage[] {
  return findDamage(listFiles(WORKSPACES).filter((file) => basename(file) !== ALARMS));
}

/** workerd tells only its log why it cannot open a file. One that is merely unreadable is not damaged. */
function explainFromLog(file: string, logged: string): string {
  if (/SQLITE_(CORRUPT|NOTADB)/.test(logged)) return "is corrupt";
  throw new UserError(
    `The server cannot open ${file}. Check that this user may write it. The log says:\n${logged.slice(0, 2_000)}`,
  );
}

/** Has the running server read every workspace through, which also finds one whose file has gone. */
export async function checkWorkspaces(
  url: string,
  secret: string,
): Promise<(Damage & { workspace: string })[]> {
  const connection = { url, token: secret, fetch: httpFetch };
  const log = homePath("server/server.log");
  const logStart = statSync(log).size;
  const { damaged } = await post<Checked>(connection, "/v1/directory/check_workspaces", {});
  return damaged.map(({ workspace, id, problem }) => {
    const file = homePath("server/data", WORKSPACES, `${id}.sqlite`);
    const logged = () => readFileSync(log).subarray(logStart).toString();
    return { workspace, file, problem: problem ?? explainFromLog(file, logged()) };
  });
}

/** Moves a database, with its log, out of the server's way. Only while the server is stopped. */
export function setAside({ file, problem }: Damage, loss = ""): void {
  const stamp = new Date().toISOString().replaceAll(":", "");
  const folder = homePath("server/damaged", `${stamp}-${basename(dirname(file))}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const part of [`${file}-wal`, `${file}-shm`, file].filter((each) => existsSync(each)))
    renameSync(part, join(folder, basename(part)));
  console.error(`${file} ${problem}, so it was moved to ${folder}. ${loss}`.trimEnd());
}

/** What holds no task is not worth keeping the server down for. */
export function setAsideLesserDamage(): void {
  for (const kind of [WORKSPACES, ...Object.keys(LESSER_LOSSES)]) {
    const alarms = listFiles(kind).filter((file) => basename(file) === ALARMS);
    for (const damage of findDamage(alarms)) setAside(damage, "No work is lost.");
  }
  for (const [kind, loss] of Object.entries(LESSER_LOSSES)) {
    for (const damage of findDamage(listFiles(kind))) setAside(damage, loss);
  }
}

export function damageError(damage: readonly Damage[]): UserError {
  return new UserError(
    [
      "A workspace's database is damaged. Sluice has not replaced it.",
      ...damage.map(({ file, problem }) => `  ${file} ${problem}.`),
      'With the server stopped, run "sluice restore FILE" with your latest backup.',
      'If you have none, "sluice up --start-afresh" begins that workspace again, empty.',
      `Both keep the damaged file, in ${homePath("server/damaged")}.`,
    ].join("\n"),
  );
}
