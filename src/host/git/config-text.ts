import type { Setting } from "./user-git.ts";

/** Settings as a config file has them. */
export function formatSettings(settings: readonly Setting[]): string {
  return settings.map(formatSetting).join("");
}

function formatSetting([key, value]: Setting): string {
  const [, section = "", part, name = ""] = /^([^.]+)(?:\.(.+))?\.([^.]+)$/.exec(key) ?? [];
  return `[${section}${part === undefined ? "" : ` ${quote(part)}`}]\n\t${name} = ${quote(value)}\n`;
}

function quote(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
