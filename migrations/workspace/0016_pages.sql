ALTER TABLE batches ADD COLUMN expected TEXT;

-- The server's own token is named "owner". One that a person gave that name has an event.
UPDATE tokens SET claims = json_set(claims, '$.is_first', json('true'))
WHERE hash = (
  SELECT hash FROM tokens
  WHERE name = 'owner' AND role = 'owner' AND parent IS NULL AND expires_at IS NULL
    AND created_at NOT IN (SELECT at FROM events WHERE text = 'The owner token owner was made.')
  ORDER BY created_at LIMIT 1
);
