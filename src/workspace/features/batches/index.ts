import { defineModule } from "../../kernel/index.ts";

export const batchesModule = defineModule({ handlers: [], extensions: [] });
