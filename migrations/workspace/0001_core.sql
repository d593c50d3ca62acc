-- Columns share their names with the row types in src/workspace, which document them.
-- Every index costs a row written, so most are partial, over the few rows that are open.
-- A table with long values keeps its rowid: without one, each key comparison reads the whole row.

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT) STRICT, WITHOUT ROWID;

CREATE TABLE counters (name TEXT PRIMARY KEY, value REAL NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE timers (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  due_at INTEGER NOT NULL,
  failures INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX timers_by_due ON timers (due_at);
CREATE INDEX timers_failing ON timers (failures) WHERE failures >= 5;

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  type TEXT NOT NULL,
  actor TEXT NOT NULL,
  task TEXT,
  session TEXT,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_task ON events (task) WHERE task IS NOT NULL;

CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  author TEXT NOT NULL,
  lead TEXT,
  text TEXT NOT NULL
) STRICT;

CREATE TABLE tokens (
  hash TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  claims TEXT NOT NULL,
  parent TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  last_used_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX tokens_by_parent ON tokens (parent) WHERE parent IS NOT NULL;

CREATE TABLE replies (
  key TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  json TEXT,
  created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  repo TEXT NOT NULL,
  machine TEXT,
  base TEXT,
  policy TEXT NOT NULL,
  facts TEXT,
  is_removed INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE machines (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  state TEXT NOT NULL,
  is_local INTEGER NOT NULL,
  is_draining INTEGER NOT NULL,
  grants TEXT NOT NULL,
  projects TEXT,
  labels TEXT NOT NULL,
  report TEXT,
  free_slots INTEGER NOT NULL,
  load REAL NOT NULL,
  sequence INTEGER NOT NULL,
  last_seen_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX machines_by_name ON machines (name) WHERE state != 'revoked';
CREATE INDEX machines_by_room ON machines (free_slots) WHERE state = 'reachable';

CREATE TABLE jobs (
  owner_kind TEXT NOT NULL,
  owner_id TEXT NOT NULL,
  name TEXT NOT NULL,
  key TEXT NOT NULL,
  id TEXT NOT NULL,
  attempt INTEGER NOT NULL,
  kind TEXT NOT NULL,
  needs TEXT NOT NULL,
  machine TEXT,
  result TEXT,
  error TEXT,
  token_terms TEXT,
  token_hash TEXT,
  orders TEXT NOT NULL,
  changed_at INTEGER NOT NULL,
  spec TEXT NOT NULL,
  PRIMARY KEY (owner_kind, owner_id, name)
) STRICT;
CREATE INDEX jobs_by_machine ON jobs (machine) WHERE result IS NULL;

CREATE TABLE conversations (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  access TEXT NOT NULL,
  project TEXT,
  task TEXT,
  place TEXT NOT NULL,
  state TEXT NOT NULL,
  waits_for TEXT,
  model TEXT,
  model_role TEXT NOT NULL,
  permission_mode TEXT NOT NULL,
  reasoning_effort TEXT,
  view TEXT NOT NULL,
  machine TEXT,
  session_ref TEXT,
  last_item INTEGER NOT NULL,
  last_message INTEGER NOT NULL,
  delivered INTEGER NOT NULL,
  launch TEXT,
  setback TEXT,
  failures INTEGER NOT NULL,
  interruptions INTEGER NOT NULL,
  retry_at INTEGER NOT NULL,
  idle_turns INTEGER NOT NULL,
  is_stopped INTEGER NOT NULL,
  heading TEXT,
  is_archived INTEGER NOT NULL,
  usage TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  active_at INTEGER NOT NULL
) STRICT;
CREATE INDEX conversations_by_task ON conversations (task, role, name);
CREATE INDEX conversations_waiting ON conversations (waits_for, role != 'reviewer', active_at)
  WHERE waits_for IS NOT NULL;

CREATE TABLE messages (
  conversation TEXT NOT NULL,
  item INTEGER NOT NULL,
  author TEXT NOT NULL,
  key TEXT,
  at INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (conversation, item)
) STRICT;
CREATE UNIQUE INDEX messages_by_key ON messages (conversation, key) WHERE key IS NOT NULL;

CREATE TABLE launches (
  id TEXT PRIMARY KEY,
  conversation TEXT NOT NULL,
  access TEXT NOT NULL,
  model TEXT NOT NULL,
  machine TEXT NOT NULL,
  through INTEGER NOT NULL,
  upload TEXT NOT NULL,
  outcome TEXT,
  error TEXT,
  usage TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  reply TEXT NOT NULL
) STRICT;
CREATE INDEX launches_by_conversation ON launches (conversation, started_at);

CREATE TABLE asks (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL,
  kind TEXT NOT NULL,
  task TEXT,
  session TEXT,
  sha TEXT,
  title TEXT NOT NULL,
  detail TEXT NOT NULL,
  link TEXT,
  waives TEXT NOT NULL,
  subject TEXT,
  state TEXT NOT NULL,
  answer TEXT,
  text TEXT,
  answered_by TEXT,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX asks_by_key ON asks (key) WHERE state != 'withdrawn';
CREATE INDEX asks_open ON asks (created_at) WHERE state = 'open';
CREATE INDEX asks_open_by_task ON asks (task) WHERE state = 'open';
CREATE INDEX asks_open_by_session ON asks (session) WHERE state = 'open' AND session IS NOT NULL;

CREATE TABLE tasks (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  project TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  options TEXT NOT NULL,
  group_id TEXT,
  started_by TEXT NOT NULL,
  priority TEXT NOT NULL,
  place INTEGER NOT NULL,
  lane TEXT,
  haste TEXT,
  has_slot INTEGER NOT NULL,
  intake TEXT,
  session TEXT,
  first_session TEXT,
  machine TEXT,
  machines TEXT NOT NULL,
  turn TEXT,
  commit_refusals INTEGER NOT NULL,
  base TEXT,
  branch TEXT NOT NULL,
  head TEXT,
  left_at TEXT,
  checkpoints TEXT NOT NULL,
  receive_base INTEGER NOT NULL,
  publishing TEXT,
  published TEXT,
  refresh TEXT,
  pull TEXT,
  pull_number INTEGER,
  armed_by TEXT,
  armed_at INTEGER,
  is_committing INTEGER NOT NULL,
  merged_sha TEXT,
  receipt TEXT,
  end_reason TEXT,
  tidied TEXT NOT NULL,
  leftover TEXT,
  heading TEXT,
  is_archived INTEGER NOT NULL,
  status_line TEXT,
  usage TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  started_at INTEGER,
  ended_at INTEGER
) STRICT;
CREATE INDEX tasks_by_name ON tasks (name);
CREATE INDEX tasks_by_state ON tasks (state, place);
CREATE INDEX tasks_by_project ON tasks (project, state, place);
CREATE INDEX tasks_by_lane ON tasks (lane, place) WHERE lane IS NOT NULL;
CREATE INDEX tasks_running ON tasks (group_id) WHERE has_slot;
CREATE INDEX tasks_by_group ON tasks (group_id) WHERE group_id IS NOT NULL;
CREATE INDEX tasks_by_pull ON tasks (pull_number) WHERE pull_number IS NOT NULL;
CREATE INDEX tasks_awaiting_host ON tasks (state) WHERE intake IS NOT NULL;

CREATE TABLE task_groups (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  max_running INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE edges (
  task TEXT NOT NULL,
  needs TEXT NOT NULL,
  until TEXT NOT NULL,
  is_stacked INTEGER NOT NULL,
  PRIMARY KEY (task, needs)
) STRICT, WITHOUT ROWID;
CREATE INDEX edges_by_needs ON edges (needs);
CREATE UNIQUE INDEX edges_one_parent ON edges (task) WHERE is_stacked;

CREATE TABLE revisions (
  task TEXT NOT NULL,
  sha TEXT NOT NULL,
  judged_as TEXT NOT NULL,
  verdicts TEXT NOT NULL,
  conflicts TEXT,
  created_at INTEGER NOT NULL,
  facts TEXT NOT NULL,
  PRIMARY KEY (task, sha)
) STRICT;

CREATE TABLE sightings (
  task TEXT PRIMARY KEY,
  head TEXT NOT NULL,
  base TEXT NOT NULL,
  pull TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE commit_checks (
  project TEXT NOT NULL,
  sha TEXT NOT NULL,
  checks TEXT NOT NULL,
  appeared_at INTEGER NOT NULL,
  PRIMARY KEY (project, sha)
) STRICT, WITHOUT ROWID;

CREATE TABLE bases (
  project TEXT NOT NULL,
  branch TEXT NOT NULL,
  was_green INTEGER NOT NULL,
  red TEXT,
  tip TEXT,
  PRIMARY KEY (project, branch)
) STRICT, WITHOUT ROWID;

CREATE TABLE check_results (
  recipe TEXT NOT NULL,
  object TEXT NOT NULL,
  failure TEXT,
  PRIMARY KEY (recipe, object)
) STRICT, WITHOUT ROWID;

CREATE TABLE watches (
  project TEXT PRIMARY KEY,
  interest TEXT NOT NULL,
  known TEXT,
  error TEXT
) STRICT, WITHOUT ROWID;

CREATE TABLE evidence (
  task TEXT NOT NULL,
  sha TEXT NOT NULL,
  found TEXT NOT NULL,
  PRIMARY KEY (task, sha)
) STRICT, WITHOUT ROWID;

CREATE TABLE reviews (
  task TEXT NOT NULL,
  name TEXT NOT NULL,
  session TEXT NOT NULL,
  state TEXT NOT NULL,
  findings TEXT NOT NULL,
  errors INTEGER NOT NULL,
  error TEXT,
  PRIMARY KEY (task, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE guards (
  task TEXT NOT NULL,
  gate TEXT NOT NULL,
  failed TEXT NOT NULL,
  streak TEXT NOT NULL,
  escalated TEXT,
  PRIMARY KEY (task, gate)
) STRICT, WITHOUT ROWID;

CREATE TABLE lines (
  project TEXT NOT NULL,
  base TEXT NOT NULL,
  suspects TEXT NOT NULL,
  blocked TEXT,
  halted_by TEXT,
  rechecked_at INTEGER NOT NULL,
  PRIMARY KEY (project, base)
) STRICT, WITHOUT ROWID;

CREATE TABLE landings (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  base TEXT NOT NULL,
  state TEXT NOT NULL,
  method TEXT NOT NULL,
  passengers TEXT NOT NULL,
  build TEXT,
  checks TEXT NOT NULL,
  failure TEXT,
  is_cancelled INTEGER NOT NULL,
  is_discarded INTEGER NOT NULL,
  reason TEXT,
  created_at INTEGER NOT NULL,
  changed_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX landings_one_open ON landings (project, base)
  WHERE state IN ('building', 'testing', 'committing');
