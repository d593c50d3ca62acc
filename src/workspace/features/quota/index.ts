import { defineModule } from "../../kernel/index.ts";

export const quotaModule = defineModule({ handlers: [], extensions: [] });
