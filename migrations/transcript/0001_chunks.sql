-- One row for each upload: a run of items with consecutive ids, as JSON.
CREATE TABLE chunks (
  first_item INTEGER PRIMARY KEY,
  last_item INTEGER NOT NULL,
  items TEXT NOT NULL
) STRICT;
