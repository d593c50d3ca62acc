import { defineModule } from "../../kernel/index.ts";

export const handoffsModule = defineModule({ handlers: [], extensions: [] });
