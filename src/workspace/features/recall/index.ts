import { defineModule } from "../../kernel/index.ts";

export const recallModule = defineModule({ handlers: [], extensions: [] });
