export interface SecretPattern {
  readonly kind: string;
  readonly pattern: RegExp;
}

/** Credentials that their shape gives away. A match stops a push, so each is narrow. */
export const SECRET_PATTERNS: readonly SecretPattern[] = [
  {
    kind: "private key",
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\w\s+/=\\:,]{0,8000}(-----END [A-Z ]{0,40}-----)?/g,
  },
  { kind: "Sluice token", pattern: /\bslu_[a-z0-9-]{1,40}_[0-9a-z]{32,64}/g },
  { kind: "GitHub token", pattern: /\b(gh[pousr]_[\w.-]{36,2000}|github_pat_\w{40,255})/g },
  { kind: "GitLab token", pattern: /\bglpat-[\w-]{20,255}/g },
  { kind: "Linear key", pattern: /\blin_(api|oauth)_[0-9A-Za-z]{32,255}/g },
  { kind: "Anthropic key", pattern: /\bsk-ant-[\w-]{20,255}/g },
  { kind: "OpenAI key", pattern: /\bsk-((proj|svcacct|admin)-[\w-]{40,255}|[A-Za-z0-9]{48})/g },
  { kind: "AWS access key", pattern: /\b(AKIA|ASIA)(?![0-9A-Z]{9}EXAMPLE)[0-9A-Z]{16}\b/g },
  { kind: "Google API key", pattern: /\bAIza[\w-]{35}/g },
  { kind: "Slack token", pattern: /\bxox[abprs]-[0-9A-Za-z-]{20,255}/g },
  { kind: "Stripe key", pattern: /\b[rs]k_live_[0-9A-Za-z]{20,255}/g },
  { kind: "npm token", pattern: /\bnpm_[0-9A-Za-z]{36}\b/g },
];

const PASSWORD_IN_URL = /(?<=:\/\/[^\s/:@]{1,200}:)[^\s/@]{1,500}(?=@)/g;
/** Hiding too much in a transcript costs little, so these are wider. */
const LIKELY_KEY = /\b(sk-|gh[pousr]_)[\w-]{20,2000}/g;
const BEARER = /(?<=\bBearer )[\w.~+/=-]{20,}/g;
export const REDACTED = "[redacted]";

function redactCertain(text: string): string {
  return SECRET_PATTERNS.reduce((result, { pattern }) => result.replace(pattern, REDACTED), text);
}

/** Hides what looks like a credential, and each of `known` wherever it stands. */
export function redact(text: string, known: readonly string[] = []): string {
  let result = text;
  for (const secret of known) result = result.replaceAll(secret, REDACTED);
  return redactCertain(result)
    .replace(PASSWORD_IN_URL, REDACTED)
    .replace(LIKELY_KEY, REDACTED)
    .replace(BEARER, REDACTED);
}

/** For a diff, where hiding too much keeps a change from its reviewer. Expressions and words stay. */
export function redactCode(text: string): string {
  const hideIf = (shape: RegExp) => (found: string) => (shape.test(found) ? REDACTED : found);
  return redactCertain(text)
    .replace(PASSWORD_IN_URL, hideIf(/^[\w%.~+=!*-]+$/))
    .replace(LIKELY_KEY, hideIf(/\d/))
    .replace(BEARER, hideIf(/\d/));
}
