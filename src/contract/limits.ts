import type { Phrase } from "./phrase.ts";

/** Every limit on size, nesting, count and rate. `docs/limits.md` lists the same table. */
export const LIMITS = {
  request_bytes: 2_000_000,
  json_depth: 32,
  prompt_chars: 256_000,
  message_chars: 8_000,
  name_chars: 80,
  reference_chars: 300,
  path_chars: 1_000,
  glob_chars: 300,
  command_chars: 8_000,
  list_entries: 200,
  page_entries: 200,
  pending_messages: 200,
  open_cards: 500,
  checklist_items: 500,
  leads: 50,
  pins: 100,
  open_asks_per_agent: 20,
  open_asks_listed: 1_000,
  scope_changes: 30,
  projects: 500,
  machines: 5_000,
  jobs_per_sync: 1_000,
  reply_chars: 16_000,
  /** Of the failing, missing or flaky tests of one run. The rest are counted. */
  tests_named: 20,
  test_name_chars: 300,
  /** All the JUnit files of one check. */
  report_bytes: 50_000_000,
  flaky_tests: 200,
  log_chars: 16_000,
  diff_files: 3_000,
  diff_chars: 500_000,
  diff_page_files: 1_000,
  diff_image_bytes: 1_000_000,
  findings: 100,
  binary_file_bytes: 5_000_000,
  text_file_bytes: 20_000_000,
  transcript_item_chars: 16_000,
  transcript_upload_items: 500,
  transcript_launch_bytes: 20_000_000,
  attachment_bytes: 25_000_000,
  /** As base64, it fits one request and one row. */
  attachment_part_bytes: 750_000,
  attachments_per_message: 10,
  attachments_per_task: 100,
  unsent_attachments: 100,
  evidence_files: 20,
  /** Anthropic's API, the strictest, takes 5 MB of base64 an image, and 32 MB a request. */
  image_bytes: 3_750_000,
  image_side_pixels: 8_000,
  images_per_turn_bytes: 12_000_000,
  launch_calls_per_minute: 600,
  failed_sign_ins_per_minute: 20,
  train_tasks: 16,
  /** Merge candidates of one base that are tested at once. */
  candidates: 16,
  queue_positions: 100,
  running_bars: 32,
  kept_bars: 1_000,
  bookmarks: 10_000,
  memories_per_scope: 1_000,
  memory_proposals: 200,
  alert_channels: 20,
  people: 500,
  waiting_alerts: 1_000,
  backup_line_chars: 30_000_000,
  backup_part_bytes: 4_000_000,
  transcripts_per_request: 25,
  database_bytes: 8_000_000_000,
} as const;

/** How a refusal names a limit. */
export function theLimit(name: keyof typeof LIMITS): Phrase {
  return ["the limit ", { name }, ` (${LIMITS[name]})`];
}

export const SECOND_MS = 1_000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** How long a silent machine still counts as reachable. */
export const LEASE_MS = 180 * SECOND_MS;
export const SYNC_WITH_DOORBELL_MS = 60 * SECOND_MS;
export const SYNC_WITHOUT_DOORBELL_MS = 5 * SECOND_MS;
