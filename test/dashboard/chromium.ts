import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/tools.js";

export const CHROMIUM = findChromium();

/** Without a browser these tests are skipped, but never in CI. */
export const LACKS_CHROMIUM = CHROMIUM === undefined && !process.env.CI;

/** Even a headless window draws its address bar's popups, each in a process of its own. */
const UNSEEN_FEATURES = [
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "SpareRendererForSitePerProcess",
];

/** Chromium heeds only the last `--disable-features`, so ours repeats Playwright's. */
const OFF_IN_PLAYWRIGHT = [
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "SuppressFullscreenFromUnfocusedView",
  "ThirdPartyStoragePartitioning",
];

export function launchChromium(executablePath = CHROMIUM) {
  const features = [...UNSEEN_FEATURES, ...OFF_IN_PLAYWRIGHT].join();
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", `--disable-features=${features}`],
  });
}
