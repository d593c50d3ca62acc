import { REDACTED, redact, SECRET_PATTERNS } from "../../contract/redact.ts";

/** Long enough to hold a key. */
const BASE64 = /(?:[A-Za-z0-9+/_-]{24,}(?:\r?\n *(?=[A-Za-z0-9+/_-]{4}))?)+[A-Za-z0-9+/_-]*/g;
const HEX = /(?:[0-9a-f]{2}){20,}/gi;
const ESCAPE = /%([0-9a-f]{2})|\\(?:x|u00)([0-9a-f]{2})/gi;

/** A password in an address that only an example or a developer's own machine has. */
const HARMLESS_ADDRESS =
  /@(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?:[\w.-]+\.)?(?:example\.(?:com|org|net)|example|test|invalid|localhost)|[\w-]+)(?![\w.-])/i;

const PLACEHOLDER = /:(<[^@]*>|pass(word)?)@|X{12}/i;

export interface Secret {
  readonly kind: string;
  readonly value: string;
}

/**
 * The credentials in a text, also where it holds them as UTF-16, base64, hex or escapes. `known`
 * are values that no shape gives away. No comment in the text can switch a rule off.
 */
export async function findSecrets(text: string, known: readonly string[] = []): Promise<Secret[]> {
  const plain = text.replaceAll("\0", "");
  const forms = [
    plain,
    // Where NULs pad the fields of a binary file, taking them out joins a key to its neighbours.
    plain === text ? "" : text,
    plain.search(ESCAPE) === -1
      ? ""
      : plain.replace(ESCAPE, (_, one: string | undefined, other: string) =>
          decode(one ?? other, "hex"),
        ),
    decodeRuns(plain, BASE64, "base64"),
    decodeRuns(plain, HEX, "hex"),
  ];
  const found: Secret[] = [];
  for (const form of forms.filter(Boolean)) found.push(...(await findPlain(form, known)));
  return [...new Map(found.map((secret) => [secret.value, secret])).values()];
}

/** For what is published beside the code: a message, or a pull request's text. */
export async function maskSecrets(text: string): Promise<string> {
  const values = (await findPlain(text, [])).map(({ value }) => value);
  const masked = redact(text, values);
  if ((await findSecrets(masked)).length === 0) return masked;
  return masked.replace(BASE64, REDACTED).replace(/\S*(%|\\x|\\u00)[0-9a-f]{2}\S*/gi, REDACTED);
}

function decode(text: string, encoding: "base64" | "hex"): string {
  return Buffer.from(text, encoding).toString("latin1");
}

function decodeRuns(text: string, run: RegExp, encoding: "base64" | "hex"): string {
  return (text.match(run) ?? [])
    .map((each) => decode(each, encoding).replaceAll("\0", ""))
    .join("\n");
}

async function findPlain(text: string, known: readonly string[]): Promise<Secret[]> {
  const own = SECRET_PATTERNS.flatMap(({ kind, pattern }) =>
    (text.match(pattern) ?? []).map((value) => ({ kind, value })),
  );
  const copied = known
    .filter((value) => text.includes(value))
    .map((value) => ({ kind: "value from a copied file", value }));
  const isNew = ({ value }: Secret) =>
    !own.some((each) => each.value.includes(value) || value.includes(each.value));
  const { lint } = await import("./secretlint.ts");
  const linted = (await lint(text)).filter(
    ({ value }) =>
      !value.includes(REDACTED) && !HARMLESS_ADDRESS.test(value) && !PLACEHOLDER.test(value),
  );
  return [...own, ...copied, ...linted.filter(isNew)];
}
