import { defineModule } from "../../kernel/index.ts";

export const stacksModule = defineModule({ handlers: [], extensions: [] });
