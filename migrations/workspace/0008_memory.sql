CREATE TABLE memory_scopes (
  id TEXT PRIMARY KEY,
  generation INTEGER NOT NULL,
  revision INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE memories (
  id TEXT PRIMARY KEY,
  scope_id TEXT NOT NULL,
  key TEXT NOT NULL,
  title TEXT NOT NULL,
  revision INTEGER NOT NULL,
  actor TEXT NOT NULL,
  client_name TEXT,
  source TEXT,
  source_deleted INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  folded TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX memories_by_key ON memories (scope_id, key);

CREATE TABLE memory_proposals (
  id TEXT PRIMARY KEY,
  scope_id TEXT NOT NULL,
  key TEXT NOT NULL,
  title TEXT NOT NULL,
  body TEXT NOT NULL,
  replaces TEXT,
  actor TEXT NOT NULL,
  client_name TEXT,
  source TEXT,
  proposed_by TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE memory_journal (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  action TEXT NOT NULL,
  scope_id TEXT NOT NULL,
  key TEXT,
  revision INTEGER,
  author TEXT NOT NULL,
  launch TEXT
) STRICT;

CREATE TABLE memory_budgets (
  session TEXT PRIMARY KEY,
  spent INTEGER NOT NULL,
  delivered TEXT NOT NULL
) STRICT, WITHOUT ROWID;
