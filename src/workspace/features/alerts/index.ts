import { defineModule } from "../../kernel/index.ts";

export const alertsModule = defineModule({ handlers: [], extensions: [] });
