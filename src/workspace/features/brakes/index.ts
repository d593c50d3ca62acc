import { defineModule } from "../../kernel/index.ts";

export const brakesModule = defineModule({ handlers: [], extensions: [] });
