CREATE TABLE bars (
  session TEXT NOT NULL,
  number INTEGER NOT NULL,
  id TEXT NOT NULL,
  task TEXT,
  launch TEXT,
  activity_key TEXT NOT NULL,
  label TEXT NOT NULL,
  step TEXT,
  current REAL,
  total REAL,
  status TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  is_dismissed INTEGER NOT NULL,
  shown_until INTEGER NOT NULL,
  created_by_call TEXT NOT NULL,
  last_call TEXT,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (session, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX bars_shown ON bars (shown_until, created_at);
