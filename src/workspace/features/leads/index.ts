import { defineModule } from "../../kernel/index.ts";

export const leadsModule = defineModule({ handlers: [], extensions: [] });
