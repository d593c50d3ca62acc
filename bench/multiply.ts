import { join } from "node:path";
import { withBareWorker } from "./bare-worker.ts";

/** Runs one `INSERT … SELECT` for each table, with these expressions in place of some columns. */
const COPIER = `import { DurableObject } from "cloudflare:workers";
export class Store extends DurableObject {
  alarm() {}
  copy({ copies, tables }) {
    const { sql } = this.ctx.storage;
    const numbers = "WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ?)";
    for (const [table, changes] of Object.entries(tables)) {
      const columns = sql.exec("SELECT * FROM " + table + " LIMIT 0").columnNames;
      const values = columns.map((column) => changes[column] ?? table + "." + column);
      sql.exec(numbers + " INSERT INTO " + table + " SELECT " + values + " FROM copy, " + table, copies);
    }
    sql.exec("UPDATE counters SET value = value * ? WHERE name LIKE 'tasks:%'", copies + 1);
  }
}
export default {
  async fetch(request, env) {
    const order = await request.json();
    await env.STORE.getByName(order.workspace).copy(order);
    return new Response();
  },
};`;

const renamed = (column: string) => `substr(${column}, 1, 6) || printf('%06d', n)`;

/** The id that a task has in its nth copy. */
export function copyOf(id: string, n: number): string {
  return n === 0 ? id : id.slice(0, 6) + String(n).padStart(6, "0");
}

/**
 * Makes a stopped server's `tasks` a hundred times as many, with their sessions, messages and
 * events. Starting that many through the API would take half of the benchmark's time.
 */
export function multiplyTasks(home: string, workspace: string, tasks: number): Promise<void> {
  const tables = {
    tasks: {
      seq: `seq + n * ${tasks}`,
      id: renamed("id"),
      session: renamed("session"),
      first_session: renamed("first_session"),
      place: `place + iif(place < 0, -n, n) * ${tasks}`,
    },
    sessions: { id: renamed("id"), task: renamed("task") },
    messages: { session: renamed("session") },
    events: { id: "NULL", task: renamed("task") },
  };
  return withBareWorker({ source: COPIER, data: join(home, "server", "data") }, async (url) => {
    const body = JSON.stringify({ workspace, copies: 99, tables });
    if (!(await fetch(url, { method: "POST", body })).ok) throw new Error("The copying failed.");
  });
}
