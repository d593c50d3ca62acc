import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Secret } from "./find.ts";

// It would keep a mark for every text that it ever saw.
secretLintProfiler.setEnabled(false);

/** One of the preset's rules lets a comment in the text switch the others off, so it is left out. */
const SCANNERS = rules
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => ({ id: rule.meta.id, rule }));

/** Some rules read only files of one name, so the text goes by the name that its content suggests. */
function nameFor(content: string): { filePath: string; ext: string } {
  if (content.includes('"private_key_id"')) return { filePath: "key.json", ext: ".json" };
  return { filePath: content.includes("_authToken") ? ".npmrc" : "text", ext: "" };
}

/** Runs secretlint's recommended rules. */
export async function lint(content: string): Promise<Secret[]> {
  const { messages } = await lintSource({
    source: { content, contentType: "text", ...nameFor(content) },
    options: { config: { rules: SCANNERS }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [start, end] }) => ({
    kind: `${ruleId.replace("@secretlint/secretlint-rule-", "")} credential`,
    // A rule's range can stop short of the value's end.
    value:
      content.slice(start, end) +
      (/^[^\s"'`]{0,200}/.exec(content.slice(end, end + 200))?.[0] ?? ""),
  }));
}
