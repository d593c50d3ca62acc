export interface SecretPattern {
  readonly kind: string;
  readonly pattern: RegExp;
}

/** Credentials that can be told by their shape alone. */
export const SECRET_PATTERNS: readonly SecretPattern[] = [
  { kind: "Sluice token", pattern: /\bslu_[a-z0-9-]{1,40}_[0-9a-z]{32,64}\b/g },
  { kind: "GitHub token", pattern: /\b(?:gh[pousr]_[\w.-]{20,}|github_pat_\w{20,})/g },
  { kind: "GitLab token", pattern: /\bglpat-[\w-]{20,}/g },
  { kind: "API key", pattern: /\bsk-(?:ant-|proj-)?[\w-]{20,}/g },
  { kind: "Stripe key", pattern: /\b[sr]k_live_\w{16,}/g },
  { kind: "AWS access key", pattern: /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/g },
  { kind: "Google API key", pattern: /\bAIza[\w-]{35}/g },
  { kind: "Slack token", pattern: /\bxox[abeprs]-[\w-]{10,}/g },
  { kind: "npm token", pattern: /\bnpm_[0-9A-Za-z]{36}\b/g },
  {
    kind: "private key",
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  },
];

const PASSWORD_IN_URL = /(?<=:\/\/[^\s/:@]{1,200}:)[^\s/@]{1,500}(?=@)/g;
const BEARER = /(?<=\bBearer )[\w.~+/=-]{20,}/g;
const REDACTED = "[redacted]";

/** Hides what looks like a credential, and each of `known` wherever it stands. */
export function redact(text: string, known: readonly string[] = []): string {
  let result = text;
  for (const secret of known) result = result.replaceAll(secret, REDACTED);
  for (const { pattern } of SECRET_PATTERNS) result = result.replace(pattern, REDACTED);
  return result.replace(PASSWORD_IN_URL, REDACTED).replace(BEARER, REDACTED);
}
