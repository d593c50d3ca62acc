import { defineModule } from "../../kernel/index.ts";

export const movesModule = defineModule({ handlers: [], extensions: [] });
