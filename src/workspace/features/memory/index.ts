import { defineModule } from "../../kernel/index.ts";

export const memoryModule = defineModule({ handlers: [], extensions: [] });
