-- What a run found test by test: counts, and the few names that matter. Null for earlier runs.
ALTER TABLE check_runs ADD COLUMN tests TEXT;

CREATE TABLE flaky_tests (
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  flakes INTEGER NOT NULL,
  checks_before INTEGER NOT NULL,
  last_at INTEGER NOT NULL,
  repair TEXT,
  PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
