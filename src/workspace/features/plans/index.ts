import { defineModule } from "../../kernel/index.ts";

export const plansModule = defineModule({ handlers: [], extensions: [] });
