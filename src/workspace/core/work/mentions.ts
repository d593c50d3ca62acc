import type { Tx } from "../../kernel/index.ts";

interface Mention {
  readonly id: string;
  readonly name: string;
}

/** A word, with its hyphens, or one other sign. A name begins and ends where one of these does. */
const PIECE = /[\p{L}\p{N}_]+(?:-[\p{L}\p{N}_]+)*|\S/gu;
const ID = /^[0-9a-z]{12}$/;

/**
 * Finds the tasks that a text, written at some time, names. It asks the index of names about each
 * word, and reads on only while some name begins so. Its cost does not grow with the tasks.
 */
export function mentionFinder(tx: Tx): (text: string, at: number) => Mention[] {
  const following = new Map<string, string>();
  function firstNameFrom(start: string): string {
    const query = "SELECT name FROM tasks WHERE name >= ? ORDER BY name LIMIT 1";
    const name = following.get(start) ?? tx.sql.first<{ name: string }>(query, start)?.name ?? "";
    following.set(start, name);
    return name;
  }

  /** The longest name that begins at a piece, and how many pieces it takes. */
  function nameAt(text: string, pieces: readonly RegExpExecArray[], first: number) {
    let found: { name: string; length: number } | undefined;
    for (let last = first, piece = pieces[last]; piece; piece = pieces[++last]) {
      const start = text.slice(pieces[first]?.index, piece.index + piece[0].length);
      const name = firstNameFrom(start);
      if (!name.startsWith(start)) break;
      if (name === start) found = { name, length: last - first + 1 };
    }
    return found;
  }

  return (text, at) => {
    const pieces = [...text.matchAll(PIECE)];
    const found = new Map<string, Mention>();
    for (let index = 0; index < pieces.length; ) {
      const named = nameAt(text, pieces, index);
      const task =
        (named && findNamed(tx, named.name, at)) ?? findById(tx, pieces[index]?.[0] ?? "");
      if (task) found.set(task.id, task);
      index += task && named ? named.length : 1;
    }
    return [...found.values()];
  };
}

/** A name can be used again, and then means the newest task that had it at the time. */
function findNamed(tx: Tx, name: string, at: number): Mention | undefined {
  const query = `SELECT id, name FROM tasks INDEXED BY tasks_by_name
    WHERE name = ? AND created_at <= ? ORDER BY rowid DESC LIMIT 1`;
  return tx.sql.first<Mention>(query, name, at);
}

function findById(tx: Tx, word: string): Mention | undefined {
  if (!ID.test(word)) return undefined;
  return tx.sql.first<Mention>("SELECT id, name FROM tasks WHERE id = ?", word);
}
