export * from "./hand-over.ts";
export * from "./leaving.ts";
