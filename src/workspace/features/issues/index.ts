export * from "./reporting.ts";
export * from "./watching.ts";
