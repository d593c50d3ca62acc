-- The id of the code by which an ephemeral machine joined. Null for a machine that stays.
ALTER TABLE machines ADD COLUMN link_code TEXT;
ALTER TABLE machines ADD COLUMN is_leaving INTEGER NOT NULL DEFAULT 0;

-- Work that an ephemeral machine set aside: the remote's branch that holds it, or why none may.
ALTER TABLE kept_work ADD COLUMN branch TEXT;
ALTER TABLE kept_work ADD COLUMN obstacle TEXT;
