CREATE TABLE trackers (
  project TEXT PRIMARY KEY,
  known TEXT,
  error TEXT,
  looked_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE issues (
  seq INTEGER PRIMARY KEY,
  project TEXT NOT NULL,
  reference TEXT NOT NULL,
  task TEXT,
  is_followed INTEGER NOT NULL,
  heard TEXT NOT NULL,
  reported TEXT
) STRICT;
CREATE UNIQUE INDEX issues_by_reference ON issues (project, reference);

ALTER TABLE cards ADD COLUMN reference TEXT;
UPDATE cards SET reference = '#' || issue;
DROP INDEX cards_one_per_issue;
ALTER TABLE cards DROP COLUMN issue;
CREATE UNIQUE INDEX cards_one_per_issue ON cards (project, reference) WHERE reference IS NOT NULL;
