import { redact } from "../../contract/redact.ts";

const SHORTEST_SECRET_CHARS = 8;
export const SECRET_NAME = /key|token|secret|passw|credential/i;

export type Redactor = (text: string) => string;

/** Also hides `values`, and that of every variable whose name suggests a secret. */
export function createRedactor(env: NodeJS.ProcessEnv, values: readonly string[] = []): Redactor {
  const known = Object.entries(env).flatMap(([name, value = ""]) => {
    const isSecret = SECRET_NAME.test(name) && !name.startsWith("GIT_CONFIG_");
    return isSecret && value.length >= SHORTEST_SECRET_CHARS ? [value] : [];
  });
  const trimmed = [...known, ...values].map((value) => value.trim()).filter(Boolean);
  // One value may be a part of another.
  const longestFirst = trimmed.sort((a, b) => b.length - a.length);
  return (text) => redact(text, longestFirst);
}
