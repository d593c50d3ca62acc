export * from "./needed.ts";
export * from "./waiting.ts";
