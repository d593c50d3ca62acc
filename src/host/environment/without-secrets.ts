import { parse, stringify, TomlError } from "smol-toml";
import { redact } from "../../contract/redact.ts";

const SECRET = /auth|token|secret|passw|passphrase|credential|key\b|:\/\/[^/\s]*@/i;
/** `install_env` can fill such a line in. */
const NAMES_VARIABLE = /^[^=:#]*(?::_\w+)?\s*[=:]\s*["']?\$\{\w+\}["']?\s*$/;
/** Those folders are out of sight, or read-only. */
const PLACE = /^\s*(cache|cache-?dir|cacheFolder|store-dir|prefix|target-dir)\s*[=:]/i;
const SCOPE = /^@[\w.-]+(?=:registry\b)/;

const COMMENT = /<!--[\s\S]*?-->/g;
const PRIVATE_ELEMENT = /<(servers|proxies|localRepository)>[\s\S]*?<\/\1>/g;
const LEAF_ELEMENT = /<([\w.-]+)(?:\s[^<>]*)?>(?:[^<]|<!\[CDATA\[[\s\S]*?\]\]>)*<\/\1>/g;

function isKept(setting: string): boolean {
  if (NAMES_VARIABLE.test(setting)) return true;
  return (
    !SECRET.test(setting.replace(SCOPE, "")) && !PLACE.test(setting) && redact(setting) === setting
  );
}

/** The address stays. Without it, a tool would ask the public registry for private packages. */
export function withoutLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s<]*@/g, "");
}

/** A tool's file of settings with its logins taken out, in a form that the tool still reads. */
export function withoutSecrets(path: string, given: string): string {
  const text = withoutLogins(given);
  if (path.endsWith(".xml")) return filterXml(text);
  if (path.endsWith(".toml")) return filterToml(text);
  return text.split(/\r?\n/).filter(isKept).join("\n");
}

function filterXml(text: string): string {
  return text
    .replace(COMMENT, "")
    .replace(PRIVATE_ELEMENT, "")

    .replace(LEAF_ELEMENT, (element) => (isKept(element) ? element : ""));
}

function filterToml(text: string): string {
  try {
    const { env: _, ...settings } = parse(text.replace(/^\uFEFF/, ""));
    return stringify(filterTable(settings));
  } catch (error) {
    if (error instanceof TomlError) return "";
    throw error;
  }
}

/** A list keeps or loses each member whole, since an index without its address is an error. */
function filterTable(table: object): Record<string, unknown> {
  const entries = Object.entries(table).flatMap(([name, value]: [string, unknown]) => {
    const isPlain = (each: unknown) => isKept(`${name} = ${JSON.stringify(each)}`);
    if (Array.isArray(value)) return isPlain("") ? [[name, value.filter(isPlain)]] : [];
    if (typeof value === "object" && value !== null)
      return isPlain("") ? [[name, filterTable(value)]] : [];
    return isPlain(value) ? [[name, value]] : [];
  });
  return Object.fromEntries(entries);
}
