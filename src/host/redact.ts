import { redact } from "../contract/redact.ts";

const SHORTEST_SECRET_CHARS = 8;
const SECRET_NAME = /key|token|secret|passw|credential/i;

export type Redactor = (text: string) => string;

/** Also hides the value of every variable whose name suggests a secret. */
export function createRedactor(env: NodeJS.ProcessEnv): Redactor {
  const known = Object.entries(env).flatMap(([name, value = ""]) => {
    const isSecret = SECRET_NAME.test(name) && !name.startsWith("GIT_CONFIG_");
    return isSecret && value.length >= SHORTEST_SECRET_CHARS ? [value] : [];
  });
  return (text) => redact(text, known);
}
