import { defineModule } from "../../kernel/index.ts";

export const progressModule = defineModule({ handlers: [], extensions: [] });
