import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { SECOND_MS } from "../../contract/limits.ts";
import { type Fields, parseFields, without } from "../disk/fields.ts";
import { readText, realPathOf, replaceFile } from "../disk/files.ts";
import { readAgentsFile } from "../disk/inside.ts";
import { watchFolder } from "../disk/watch-folder.ts";

const LOOK_EVERY_MS = 30 * SECOND_MS;

/** An engine's login, of which a confined agent gets a copy. */
export interface Login {
  readonly file: string;
  /** Where macOS has it, if it is in no file. */
  readonly keychain?: { readonly service: string; readonly account: string };
  readonly copy: string;
  /** The fields that change when the engine renews its token. Nothing else is ever copied back. */
  readonly renewed: readonly string[];
  /** Fields that the agent does not get. */
  readonly withheld: readonly string[];
}

function readLogin({ file, keychain }: Login): Fields | undefined {
  if (!keychain || existsSync(file)) return parseFields(readText(file));
  const args = ["find-generic-password", "-w", "-s", keychain.service, "-a", keychain.account];
  return parseFields(
    spawnSync("security", args, { encoding: "utf8", timeout: LOOK_EVERY_MS }).stdout,
  );
}

function saveLogin({ file, keychain }: Login, fields: Fields): void {
  const text = JSON.stringify(fields);
  if (!keychain || existsSync(file)) return replaceFile(realPathOf(file), text, 0o600);
  const [service, account] = [keychain.service, keychain.account].map((word) =>
    JSON.stringify(word),
  );
  // On stdin, the secret is in no argument list.
  const input = `add-generic-password -U -s ${service} -a ${account} -X ${Buffer.from(text).toString("hex")}\n`;
  execFileSync("security", ["-i"], { input, timeout: LOOK_EVERY_MS });
}

/**
 * Keeps the copy and the user's login the same while an agent runs. A refresh token works once,
 * so a renewal that stayed on one side would log the other out. Gives the function that ends it.
 */
export function shareLogin(login: Login, complain: (error: unknown) => void): () => void {
  const renewedOf = (fields: Fields) =>
    Object.fromEntries(login.renewed.map((name) => [name, fields[name]]));
  const tokensOf = (fields: Fields) => JSON.stringify(renewedOf(fields));
  let agreed: string | undefined;
  let seen: string | undefined;

  function reconcile(): void {
    const users = readLogin(login);
    if (users === undefined) return;
    const own = parseFields(readAgentsFile(login.copy));
    const isNews = tokensOf(users) !== agreed;
    // A copy that cannot be read is being written.
    if (!isNews && (own === undefined || tokensOf(own) === agreed)) return;

    // An engine whose token was refused blanks its copy, which must not log the user out.
    if (!isNews && own && /"refresh_?token":"[^"]/i.test(tokensOf(own))) {
      saveLogin(login, { ...users, ...renewedOf(own) });
      agreed = tokensOf(own);
    } else {
      replaceFile(login.copy, JSON.stringify(without(users, login.withheld)), 0o600);
      agreed = tokensOf(users);
    }
  }
  function attempt(): void {
    try {
      reconcile();
    } catch (error) {
      complain(error);
    }
  }
  function notice(): void {
    const now = JSON.stringify([readAgentsFile(login.copy), readText(login.file)]);
    if (now !== seen) attempt();
    seen = now;
  }

  attempt();
  const folders = [dirname(login.copy), dirname(realPathOf(login.file))].filter(existsSync);
  const unwatchers = folders.map((folder) => watchFolder(folder, notice));
  const ticker = setInterval(attempt, LOOK_EVERY_MS);
  return () => {
    clearInterval(ticker);
    for (const unwatch of unwatchers) unwatch();
    attempt();
    rmSync(login.copy, { force: true, recursive: true });
  };
}
