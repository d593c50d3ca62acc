import { defineModule } from "../../kernel/index.ts";

export const wakeupsModule = defineModule({ handlers: [], extensions: [] });
