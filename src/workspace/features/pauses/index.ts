import { defineModule } from "../../kernel/index.ts";

export const pausesModule = defineModule({ handlers: [], extensions: [] });
