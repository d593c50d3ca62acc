CREATE TABLE utterances (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL,
  item INTEGER NOT NULL,
  kind TEXT NOT NULL,
  at INTEGER NOT NULL,
  text TEXT NOT NULL
) STRICT;

-- Trigrams match any substring. The text is folded before it gets here, and is not kept twice.
CREATE VIRTUAL TABLE utterances_fts USING fts5(
  text, content = '', contentless_delete = 1, tokenize = 'trigram case_sensitive 1'
);

CREATE TABLE bookmarks (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL,
  item_id INTEGER NOT NULL,
  scope TEXT NOT NULL,
  kind TEXT NOT NULL,
  note TEXT,
  session_name TEXT NOT NULL,
  task TEXT,
  created_at INTEGER NOT NULL,
  text TEXT NOT NULL,
  folded TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX bookmarks_by_item ON bookmarks (session_id, item_id, scope);
CREATE INDEX bookmarks_by_time ON bookmarks (created_at, id);
