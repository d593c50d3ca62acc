import { MARK } from "../terminal/style.ts";

export function done(sentence: string): string {
  return `${MARK.good} ${sentence}`;
}
