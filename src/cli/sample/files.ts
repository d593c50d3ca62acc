import { cpSync, existsSync, rmSync } from "node:fs";
import { SAMPLE_PROFILE } from "../../contract/sample.ts";
import { shellWord } from "../../contract/words.ts";
import { nodeCommand } from "../../host/index.ts";
import { UserError } from "../errors.ts";
import { isRecord, readJsonFile, writeJsonFile } from "../json-file.ts";
import { distPath, homePath } from "../paths.ts";
import { tryGit } from "../repository/git.ts";

const AUTHOR = ["-c", "user.name=Sluice", "-c", "user.email=sluice@localhost"];
const PLAIN_COMMIT = ["-c", "commit.gpgsign=false", "-c", "core.hooksPath=/dev/null"];

/** Sets or, with `undefined`, removes the sample's profile, and keeps the rest of host.json. */
function setProfile(profile: object | undefined): void {
  const stored = readJsonFile(homePath("host.json"));
  const config = isRecord(stored) ? stored : {};
  const profiles = {
    ...(isRecord(config.profiles) ? config.profiles : {}),
    [SAMPLE_PROFILE]: profile,
  };
  writeJsonFile(homePath("host.json"), { ...config, profiles });
}

/** Writes the sample's repository and its scripted agent under SLUICE_HOME. Returns the repository. */
export function writeSampleFiles(): string {
  const repository = homePath("sample/repository");
  if (!existsSync(`${repository}/.git`)) {
    cpSync(distPath("sample"), homePath("sample"), { recursive: true });
    tryGit(repository, "init", "-q", "-b", "main");
    tryGit(repository, "add", "-A");
    if (
      tryGit(repository, ...AUTHOR, ...PLAIN_COMMIT, "commit", "-qm", "Open the till") === undefined
    ) {
      throw new UserError(`Git could not make the sample's first commit in ${repository}.`);
    }
  }
  const command = [...nodeCommand(), homePath("sample/agent.mjs")].map(shellWord).join(" ");
  setProfile({ engine: "command", command });
  return repository;
}

export function removeSampleFiles(): void {
  if (existsSync(homePath("host.json"))) setProfile(undefined);
  rmSync(homePath("sample"), { recursive: true, force: true });
}
