export * from "./budgets.ts";
export * from "./holds.ts";
export * from "./maintenance.ts";
export * from "./night.ts";
export * from "./spending.ts";
