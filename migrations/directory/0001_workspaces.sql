CREATE TABLE workspaces (
  name TEXT PRIMARY KEY,
  -- A workspace is reserved, then initialised, then ready, so a creation can be repeated.
  is_ready INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
