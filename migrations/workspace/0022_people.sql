CREATE TABLE people (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL,
  role TEXT NOT NULL,
  projects TEXT,
  login TEXT,
  is_removed INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE tasks ADD COLUMN requested_by TEXT;
ALTER TABLE sessions ADD COLUMN requested_by TEXT;
ALTER TABLE batches ADD COLUMN requested_by TEXT;
ALTER TABLE early_sign_offs ADD COLUMN approver TEXT;
ALTER TABLE alert_channels ADD COLUMN person TEXT;

-- For those that are about a project, and about none of its tasks or sessions.
ALTER TABLE events ADD COLUMN project TEXT;
ALTER TABLE asks ADD COLUMN project TEXT;
