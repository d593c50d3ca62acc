export * from "./audits.ts";
export * from "./check-runs.ts";
export * from "./checks.ts";
export * from "./forge-ci.ts";
export * from "./rewinds.ts";
export * from "./signatures.ts";
export * from "./store.ts";
export * from "./watch.ts";
