import { createLinux } from "./linux.ts";
import { createMacos } from "./macos.ts";
import type { Platform } from "./platform.ts";

export type { ListedProcess, Platform } from "./platform.ts";

export const platform: Platform = process.platform === "darwin" ? createMacos() : createLinux();
