CREATE TABLE checklist_items (
  task TEXT NOT NULL,
  id TEXT NOT NULL,
  title TEXT NOT NULL,
  status TEXT NOT NULL,
  is_acceptance_criterion INTEGER NOT NULL,
  role TEXT NOT NULL,
  sort_order REAL NOT NULL,
  verification TEXT,
  PRIMARY KEY (task, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE loops (
  task TEXT PRIMARY KEY,
  phase TEXT NOT NULL,
  is_ready INTEGER NOT NULL,
  session_mode TEXT NOT NULL,
  permission_mode TEXT,
  iterations INTEGER NOT NULL,
  idle_launches INTEGER NOT NULL,
  last_turn TEXT,
  stopped_by TEXT
) STRICT, WITHOUT ROWID;

CREATE TABLE handoffs (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  task TEXT NOT NULL,
  request TEXT NOT NULL,
  state TEXT NOT NULL,
  source TEXT NOT NULL,
  target TEXT,
  model TEXT,
  report TEXT,
  carried TEXT NOT NULL,
  error TEXT,
  changed_at INTEGER NOT NULL
) STRICT;
CREATE INDEX handoffs_by_task ON handoffs (task);

CREATE TABLE final_reviews (
  task TEXT PRIMARY KEY,
  session TEXT NOT NULL,
  state TEXT NOT NULL,
  summary TEXT,
  findings TEXT NOT NULL,
  is_delivered INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
