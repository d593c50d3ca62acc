-- An uploaded file. Its bytes are in a transcript object that has its id.
CREATE TABLE attachments (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  image_type TEXT,
  parts INTEGER NOT NULL,
  uploader TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX attachments_by_expiry ON attachments (expires_at);
CREATE INDEX attachments_unsent ON attachments (uploader) WHERE uploader IS NOT NULL;

-- Where a file was sent. `item` is its message, or 0 for an agent's evidence.
CREATE TABLE attached (
  holder TEXT NOT NULL,
  item INTEGER NOT NULL,
  name TEXT NOT NULL,
  position INTEGER NOT NULL,
  session TEXT NOT NULL,
  attachment TEXT NOT NULL,
  PRIMARY KEY (holder, item, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX attached_by_attachment ON attached (attachment);
