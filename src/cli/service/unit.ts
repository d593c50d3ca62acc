export interface Service {
  readonly command: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly logFile: string;
}

export const LAUNCHD_LABEL = "dev.sluice.agent";

function systemdWord(word: string): string {
  return JSON.stringify(word).replaceAll("%", "%%");
}

/** `KillMode=process` leaves running agents alive through a restart, to be reattached. */
export function systemdUnit({ command, environment }: Service): string {
  const variables = Object.entries(environment).map(
    ([name, value]) => `Environment=${systemdWord(`${name}=${value}`)}`,
  );
  const words = command.map((word) => systemdWord(word).replaceAll("$", "$$$$"));
  return `[Unit]
Description=Sluice

[Service]
ExecStart=${words.join(" ")}
${variables.join("\n")}
Restart=always
RestartSec=3
KillMode=process

[Install]
WantedBy=default.target
`;
}

function xml(tag: string, text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return `<${tag}>${escaped}</${tag}>`;
}

/**
 * `AbandonProcessGroup` leaves running agents alive through a restart, to be reattached. With any
 * other `ProcessType`, launchd throttles the processor and the disk for every build.
 */
export function launchdPlist({ command, environment, logFile }: Service): string {
  const variables = Object.entries(environment).map(
    ([name, value]) => xml("key", name) + xml("string", value),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xml("string", LAUNCHD_LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command.map((word) => xml("string", word)).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key>${xml("string", logFile)}
  <key>StandardErrorPath</key>${xml("string", logFile)}
</dict>
</plist>
`;
}
