const SHORTEST_SECRET_CHARS = 8;
const SECRET_NAME = /key|token|secret|passw|credential|auth/i;

/** Credentials that their shape gives away. The same list guards diffs and transcripts. */
const SHAPES: readonly (readonly [kind: string, shape: RegExp])[] = [
  [
    "private key",
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\w\s+/=\\:,]{0,8000}(-----END [A-Z ]{0,40}-----)?/g,
  ],
  ["Sluice token", /\bslu_[a-z0-9-]{1,40}_[0-9a-z]{32,64}/g],
  ["GitHub token", /\b(gh[pousr]_[\w.-]{36,2000}|github_pat_\w{40,255})/g],
  ["GitLab token", /\bglpat-[\w-]{20,255}/g],
  ["Anthropic key", /\bsk-ant-[\w-]{20,255}/g],
  ["OpenAI key", /\bsk-((proj|svcacct|admin)-[\w-]{40,255}|[A-Za-z0-9]{48})/g],
  ["AWS access key", /\b(AKIA|ASIA)(?![0-9A-Z]{9}EXAMPLE)[0-9A-Z]{16}\b/g],
  ["Google API key", /\bAIza[\w-]{35}/g],
  ["Slack token", /\bxox[abprs]-[0-9A-Za-z-]{20,255}/g],
  ["Stripe key", /\b[rs]k_live_[0-9A-Za-z]{20,255}/g],
  ["npm token", /\bnpm_[0-9A-Za-z]{36}\b/g],
];
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,2000}@/g;

export type Redactor = (text: string) => string;

/** Hides known shapes, and the value of every variable whose name suggests a secret. */
export function createRedactor(env: NodeJS.ProcessEnv = {}): Redactor {
  const values = Object.entries(env).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) && !name.startsWith("GIT_") && value.length >= SHORTEST_SECRET_CHARS
      ? [value]
      : [],
  );
  return (text) => {
    let safe = text;
    for (const value of values) safe = safe.replaceAll(value, "[redacted]");
    for (const [, shape] of SHAPES) safe = safe.replace(shape, "[redacted]");
    return safe.replace(URL_PASSWORD, "$1[redacted]@");
  };
}

export const redact = createRedactor();

export function kindsOfSecretIn(text: string): string[] {
  return SHAPES.filter(([, shape]) => text.search(shape) !== -1).map(([kind]) => kind);
}
