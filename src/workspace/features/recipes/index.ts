import { defineModule } from "../../kernel/index.ts";

export const recipesModule = defineModule({ handlers: [], extensions: [] });
