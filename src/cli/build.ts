import { readFileSync } from "node:fs";
import { distPath } from "./paths.ts";

export interface Build {
  readonly version: string;
  /** A hash of the source, which differs between any two builds that could differ. */
  readonly digest: string;
  /** The version of wrangler that this build was tested with. */
  readonly wrangler: string;
}

export function readBuild(): Build {
  return JSON.parse(readFileSync(distPath("build.json"), "utf8"));
}
