CREATE TABLE batches (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  project TEXT NOT NULL,
  target TEXT NOT NULL,
  operator TEXT NOT NULL,
  branch TEXT NOT NULL,
  base TEXT,
  state TEXT NOT NULL,
  config TEXT,
  planned TEXT,
  wave INTEGER NOT NULL,
  errors TEXT NOT NULL,
  warnings TEXT NOT NULL,
  kill_at INTEGER,
  summary TEXT,
  integration TEXT,
  wants_integration INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  ended_at INTEGER
) STRICT;
CREATE INDEX batches_by_project ON batches (project, seq);

CREATE TABLE packets (
  task TEXT PRIMARY KEY,
  batch TEXT NOT NULL,
  packet TEXT NOT NULL,
  wave INTEGER NOT NULL,
  lane INTEGER,
  progress TEXT NOT NULL,
  is_done INTEGER NOT NULL,
  has_stalled INTEGER NOT NULL,
  iterations INTEGER NOT NULL,
  idle_iterations INTEGER NOT NULL,
  most_ticked INTEGER NOT NULL,
  crashes INTEGER NOT NULL,
  review TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX packets_by_batch ON packets (batch, wave);
CREATE INDEX packets_in_lanes ON packets (batch) WHERE lane IS NOT NULL;
