import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/tools.js";

export const CHROMIUM = findChromium();

/** Without a browser these tests are skipped, but never in CI. */
export const LACKS_CHROMIUM = CHROMIUM === undefined && !process.env.CI;

export function launchChromium() {
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}
