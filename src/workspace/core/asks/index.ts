export * from "./store.ts";
export * from "./stuck.ts";
