export * from "./models.ts";
export * from "./store.ts";
