import { defineModule } from "../../kernel/index.ts";

export const statisticsModule = defineModule({ handlers: [], extensions: [] });
