import { defineModule } from "../../kernel/index.ts";

export const checklistsModule = defineModule({ handlers: [], extensions: [] });
