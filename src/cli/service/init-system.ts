import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { LAUNCHD_LABEL, launchdPlist, type Service, systemdUnit } from "./unit.ts";

type Commands = readonly (readonly [string, ...string[]])[];

export interface InitSystem {
  readonly file: string;
  readonly describe: (service: Service) => string;
  readonly start: Commands;
  readonly restart: Commands;
  readonly stop: Commands;
  readonly advice: string;
}

function systemd(): InitSystem {
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const restart = ["systemctl", "--user", "restart", "sluice.service"] as const;
  return {
    file: join(config, "systemd/user/sluice.service"),
    describe: systemdUnit,
    start: [
      ["systemctl", "--user", "daemon-reload"],
      ["systemctl", "--user", "enable", "sluice.service"],
      restart,
    ],
    restart: [restart],
    stop: [["systemctl", "--user", "disable", "--now", "sluice.service"]],
    advice: 'To keep it running while you are logged out, run "loginctl enable-linger".',
  };
}

function launchd(): InitSystem {
  const domain = `gui/${userInfo().uid}`;
  const file = join(homedir(), "Library/LaunchAgents", `${LAUNCHD_LABEL}.plist`);
  return {
    file,
    describe: launchdPlist,
    start: [["launchctl", "bootstrap", domain, file]],
    restart: [["launchctl", "kickstart", "-k", `${domain}/${LAUNCHD_LABEL}`]],
    stop: [["launchctl", "bootout", `${domain}/${LAUNCHD_LABEL}`]],
    advice: "It starts whenever you log in.",
  };
}

export const INIT_SYSTEMS = { systemd, launchd };

export const NATIVE_INIT_SYSTEM = process.platform === "darwin" ? "launchd" : "systemd";
