import { decodeText } from "../../io/decode.ts";
import { wantsJson } from "./output.ts";
import { isTerminal } from "./style.ts";

export function isInteractive(): boolean {
  return isTerminal && process.stdin.isTTY === true && !wantsJson();
}

export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk);
  return decodeText(Buffer.concat(chunks));
}

/** The argument itself, or all of stdin where it is `-`. */
export async function orStdin(argument: string): Promise<string> {
  return argument === "-" ? readStdin() : argument;
}

async function question(prompt: string, echo: boolean): Promise<string> {
  const { createInterface } = await import("node:readline");
  const output = echo ? process.stdout : undefined;
  const reader = createInterface({ input: process.stdin, output, terminal: true, prompt });
  if (echo) reader.prompt();
  else process.stdout.write(prompt);
  reader.on("SIGINT", () => process.exit(130));
  for await (const line of reader) {
    reader.close();
    return line.trim();
  }
  return "";
}

export async function confirm(prompt: string): Promise<boolean> {
  return /^y(es)?$/i.test(await question(`${prompt} [y/N] `, true));
}

/** A secret is never an argument, which other users and the shell's history could see. */
export async function readSecret(prompt: string): Promise<string> {
  if (!isInteractive()) return (await readStdin()).trim();
  const secret = await question(prompt, false);
  process.stdout.write("\n");
  return secret;
}
