import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deliverAttachments } from "../src/host/launch/attachments.ts";

test("an agent is told once of a file that was sent to another session of its task", async () => {
  const conversations = mkdtempSync(join(tmpdir(), "delivered-"));
  onTestFinished(() => rmSync(conversations, { recursive: true }));
  const server = { call: async () => ({ data: btoa("abc") }) };
  const file = { id: "a", name: "spec.md", bytes: 3, image_type: null, created_at: Date.now() };
  const spec = { session: "worker", attachments: [{ ...file, is_new: false }] };
  const deliver = () => deliverAttachments({ paths: { conversations } }, server, spec, "claude");

  expect((await deliver())?.note).toContain('- "spec.md"');
  expect((await deliver())?.note).toBe("");
});
