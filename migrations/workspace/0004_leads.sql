CREATE TABLE leads (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL UNIQUE,
  charter TEXT NOT NULL,
  area TEXT NOT NULL,
  session TEXT NOT NULL,
  earlier_sessions TEXT NOT NULL,
  memo TEXT,
  memo_version INTEGER NOT NULL,
  pins TEXT NOT NULL,
  proposals TEXT NOT NULL,
  wants_fresh_start INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE recipes (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  project TEXT NOT NULL,
  kind TEXT NOT NULL,
  brief TEXT NOT NULL,
  model TEXT,
  view TEXT NOT NULL,
  auto_done INTEGER NOT NULL,
  max_minutes INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE recipe_runs (
  id TEXT PRIMARY KEY,
  recipe TEXT NOT NULL,
  session TEXT NOT NULL,
  task TEXT,
  starter TEXT,
  outcome TEXT NOT NULL,
  report TEXT,
  started_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX recipe_runs_by_recipe ON recipe_runs (recipe, started_at);

CREATE TABLE schedules (
  name TEXT PRIMARY KEY,
  cron TEXT NOT NULL,
  time_zone TEXT NOT NULL,
  recipe TEXT,
  lead TEXT,
  prompt TEXT,
  next_at INTEGER,
  last_at INTEGER
) STRICT, WITHOUT ROWID;
