import { argument, flag, option, remaining, text } from "../command.ts";

export const TASK = argument(text, "a task's name, id, id prefix or #PR");
export const SESSION = argument(text, "a task, chat or lead");
export const PROJECT = option(text, "name", "the project (default: this repository's)", "p");
export const MODEL = option(text, "profile[/model]", "the agent that does the work", "m");
export const REASON = option(text, "text", "why, for the log");
export const CHANGES = remaining("key=value; none clears a value");
export const WATCH = flag("follow it live", "w");
export const YES = flag("do not ask first", "y");
