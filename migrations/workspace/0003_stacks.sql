CREATE TABLE cards (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  project TEXT NOT NULL,
  title TEXT NOT NULL,
  body TEXT NOT NULL,
  parent TEXT,
  issue INTEGER,
  is_issue_closed INTEGER NOT NULL,
  task TEXT,
  stack TEXT,
  is_removed INTEGER NOT NULL
) STRICT;
CREATE INDEX cards_by_project ON cards (project);
CREATE INDEX cards_by_task ON cards (task) WHERE task IS NOT NULL;
CREATE UNIQUE INDEX cards_one_per_issue ON cards (project, issue) WHERE issue IS NOT NULL;

CREATE TABLE stacks (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  is_landing INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
