CREATE TABLE alert_channels (
  name TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  url TEXT NOT NULL,
  secret TEXT,
  topics TEXT NOT NULL,
  dashboard_url TEXT NOT NULL,
  due_at INTEGER,
  failures INTEGER NOT NULL,
  last_error TEXT,
  last_sent_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE alerts (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  channel TEXT NOT NULL,
  topic TEXT NOT NULL,
  title TEXT NOT NULL,
  text TEXT NOT NULL,
  path TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
