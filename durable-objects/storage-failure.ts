import { Refusal } from "../src/contract/refusal.ts";
import type { Environment } from "./environment.ts";

const FREE_SPACE = "Free some space there, and Sluice goes on by itself.";
const RESTORE = 'Stop the server, and run "sluice restore FILE" with your latest backup.';

export function databaseDamaged(how: string): Refusal {
  return new Refusal("database_damaged", `The server's database ${how}. ${RESTORE}`);
}

/** Names a failure of the disk or of a database. Between objects, only an error's text survives. */
export function storageRefusal(error: unknown): Refusal | undefined {
  const code = /\bSQLITE_(FULL|CORRUPT|NOTADB|IOERR|CANTOPEN|READONLY)/.exec(String(error))?.[1];
  if (code === undefined) return undefined;
  if (code === "CORRUPT" || code === "NOTADB") return databaseDamaged("is damaged");
  if (code === "FULL") {
    const message = `The server's disk is full, so this call was not saved. ${FREE_SPACE}`;
    return new Refusal("disk_full", message);
  }
  return cannotOpen();
}

function cannotOpen(): Refusal {
  return new Refusal(
    "unavailable",
    `The server cannot read or write its database, and "sluice up" prints why. Is its disk full? ${FREE_SPACE} Is the file damaged? ${RESTORE}`,
  );
}

/**
 * The same, for what a call to an object threw. When an object's file cannot even be opened, workerd
 * keeps the cause to itself. On Cloudflare the same words can mean any fault of the platform.
 */
export function objectRefusal(error: unknown, env: Environment): Refusal | undefined {
  const isOwnServer = env.SLUICE_HOSTS !== undefined;
  const isUnexplained = isOwnServer && /\binternal error; reference/.test(String(error));
  return storageRefusal(error) ?? (isUnexplained ? cannotOpen() : undefined);
}
