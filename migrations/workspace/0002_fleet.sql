CREATE TABLE accounts (
  account TEXT PRIMARY KEY,
  windows TEXT NOT NULL,
  limited_until INTEGER,
  sampled_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE backoffs (
  conversation TEXT PRIMARY KEY,
  cause TEXT NOT NULL,
  source TEXT NOT NULL,
  target_at INTEGER,
  resets_at INTEGER,
  retry_count INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE logouts (
  machine TEXT NOT NULL,
  profile TEXT NOT NULL,
  error TEXT NOT NULL,
  retry_at INTEGER NOT NULL,
  PRIMARY KEY (machine, profile)
) STRICT, WITHOUT ROWID;

CREATE TABLE wakeups (
  conversation TEXT PRIMARY KEY,
  machine TEXT,
  prompt TEXT NOT NULL,
  reason TEXT,
  target_at INTEGER NOT NULL,
  retry_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX wakeups_by_machine ON wakeups (machine);

CREATE TABLE pauses (
  task TEXT PRIMARY KEY,
  reason TEXT NOT NULL,
  until_at INTEGER,
  is_owners INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE moves (task TEXT PRIMARY KEY, target TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE INDEX tasks_queued_by_agents ON tasks (state)
  WHERE state = 'queued' AND started_by NOT IN ('owner', 'member', 'sluice');

CREATE TABLE plans (
  task TEXT PRIMARY KEY,
  state TEXT NOT NULL,
  must_wait INTEGER NOT NULL,
  session TEXT,
  reminders INTEGER NOT NULL,
  summary TEXT,
  plan TEXT,
  pieces TEXT NOT NULL
) STRICT, WITHOUT ROWID;
