ALTER TABLE tasks ADD COLUMN forks TEXT NOT NULL DEFAULT '[]';
ALTER TABLE tasks ADD COLUMN synced TEXT;
ALTER TABLE tasks ADD COLUMN next_base TEXT;
ALTER TABLE tasks ADD COLUMN push_refusals INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bases ADD COLUMN last_seen TEXT;
ALTER TABLE batches ADD COLUMN fork TEXT;
ALTER TABLE machines ADD COLUMN protocol INTEGER NOT NULL DEFAULT 1;

CREATE TABLE kept_work (
  task TEXT NOT NULL,
  machine TEXT NOT NULL,
  ref TEXT NOT NULL,
  repository TEXT NOT NULL,
  reason TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (task, machine, ref)
) STRICT, WITHOUT ROWID;

CREATE TABLE clearances (
  project TEXT NOT NULL,
  flaw TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (project, flaw)
) STRICT, WITHOUT ROWID;

CREATE TABLE audits (
  project TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  through_seq INTEGER NOT NULL,
  suspects TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE rewound (task TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

UPDATE tasks SET
  forks = (
    SELECT json_group_array(sha) FROM (
      SELECT tasks.options ->> 'fork' AS sha, 0 AS created_at
      UNION ALL
      SELECT facts ->> 'merge_base', created_at FROM revisions WHERE task = tasks.id
      ORDER BY created_at
    ) WHERE sha IS NOT NULL
  ),
  synced = iif(head ->> 'sha' = published, coalesce(left_at, published), published),
  options = json_remove(options, '$.fork'),
  refresh = json_remove(refresh, '$.fork')
WHERE started_at IS NOT NULL;

-- A name that its prompt does not hold, or begin like, was given to it.
UPDATE tasks SET options = json_set(options, '$.has_public_name', json('true'))
WHERE EXISTS (
  SELECT 1 FROM messages WHERE conversation = tasks.first_session AND item = 1
    AND instr(text, tasks.name) = 0
    AND instr(substr(text, 1, 100), substr(tasks.name, 1, instr(tasks.name || ' ', ' ') - 1)) = 0
);

-- With no message, a revision is described again before it is judged.
UPDATE revisions SET facts = json_set(
  json_remove(facts, '$.patch_id', '$.secrets'),
  '$.is_adrift', json('false'),
  '$.message', '',
  '$.flaws', json('[]')
);
INSERT OR IGNORE INTO timers (kind, id, due_at)
SELECT 'task', id, 0 FROM tasks WHERE state IN ('gating', 'landing');

-- A candidate that was built without comparing it to what was judged must not land.
INSERT OR IGNORE INTO timers (kind, id, due_at)
SELECT 'discard', seq, 0 FROM landings WHERE state IN ('building', 'testing');
INSERT OR IGNORE INTO timers (kind, id, due_at)
SELECT 'line', project || ' ' || base, 0 FROM landings WHERE state IN ('building', 'testing');
UPDATE landings SET state = 'void', reason = 'Sluice was upgraded.'
WHERE state IN ('building', 'testing');

-- Other jobs are safe to repeat, so their owners ask for them again in the new protocol.
INSERT OR IGNORE INTO timers (kind, id, due_at)
SELECT owner_kind, owner_id, 0 FROM jobs WHERE kind NOT IN ('launch', 'land');
DELETE FROM jobs WHERE kind NOT IN ('launch', 'land');
UPDATE jobs
SET result = json_set(result, '$.worktree.synced', NULL, '$.worktree.checkpoint', NULL, '$.worktree.ignored', json('[]'))
WHERE kind = 'launch' AND result ->> 'worktree' IS NOT NULL;
DELETE FROM watches;
