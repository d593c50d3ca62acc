import { once } from "node:events";
import { constants, copyFileSync, existsSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellWord } from "../../src/contract/words.ts";
import { nodeCommand } from "../../src/host/processes/node-program.ts";
import { createSandbox, NODE, type Sandbox, SLUICE } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

/** A real copy, since Node knows itself by the path that its links lead to. */
function install(sandbox: Sandbox, folder: string): string {
  const node = join(sandbox.folder(folder, "bin"), "node");
  copyFileSync(NODE, node, constants.COPYFILE_FICLONE);
  const libraries = join(dirname(realpathSync(NODE)), "../lib");
  if (existsSync(libraries)) symlinkSync(libraries, join(sandbox.root, folder, "lib"));
  return node;
}

const MANAGERS = [
  {
    name: "Homebrew",
    folderOf: (version) => `brew/Cellar/node@22/${version}`,
    link: (version) => `mkdir -p brew/opt; ln -sfn ../Cellar/node@22/${version} brew/opt/node@22`,
    path: "brew/opt/node@22/bin",
  },
  {
    name: "nvm",
    folderOf: (version) => `my nvm/versions/node/v${version}`,
    link: () => "true",
    path: "my nvm/versions/node/v22.1.0/bin",
  },
];

describe.each(MANAGERS)("after $name replaces Node", ({ folderOf, link, path }) => {
  function setUp() {
    const sandbox = createSandbox();
    const node = install(sandbox, folderOf("22.1.0"));
    sandbox.sh(
      `${link("22.1.0")}; mkdir tools; ln -s $(which git sh touch cat rm) tools; rm bin/node`,
    );
    const PATH = [path, "bin", "tools"].map((folder) => join(sandbox.root, folder)).join(":");
    function upgrade(): string {
      const next = install(sandbox, folderOf("22.2.0"));
      sandbox.sh(`${link("22.2.0")}; rm -r '${folderOf("22.1.0")}'`);
      return next;
    }
    return { sandbox, node, PATH, upgrade };
  }

  test("a running host starts agents, and they and checks find node and sluice", async () => {
    const { sandbox, node, PATH, upgrade } = setUp();
    const work = "sluice --version && node -p process.execPath > a";
    const sluice = await startSluice({ sandbox, apart: true, profiles: { work } });
    await sluice.host.kill("SIGTERM");
    const env = { PATH, SLUICE_HOME: sluice.home };
    await once(sandbox.spawn([node, SLUICE, "host", "--json"], { env }).stdout, "data");
    const repo = await sluice.addProject({ check: "node -e 0" });

    const next = upgrade();
    await sluice.merged(await sluice.start("work"));
    expect(repo.read("a")).toBe(next);
  });

  test("the service's command still starts Sluice", () => {
    const { sandbox, node, PATH, upgrade } = setUp();
    const run = (words: string[]) => sandbox.sh(`PATH='${PATH}' ${words.map(shellWord).join(" ")}`);
    const plist = run([node, SLUICE, "service", "install", "--print", "launchd"]);
    const words = [...plist.split("</array>")[0].matchAll(/^ {4}<string>(.*)<\/string>$/gm)].map(
      ([, word]) => word.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"),
    );

    upgrade();
    expect(run([...words, "--help"])).toContain("sluice up");
  });
});

test("a Node that is too old is passed over, and having none is said plainly", () => {
  const sandbox = createSandbox();
  sandbox.write("mise/18.0.0/bin/node", "#!/bin/sh\nexit 1", 0o755);
  const command = nodeCommand(join(sandbox.root, "mise/22.1.0/bin/node")).map(shellWord).join(" ");
  const run = () => sandbox.sh(`PATH=/nowhere ${command} -p 1+1`);
  expect(run).toThrow("no other was found. Install Node 20 or later.");

  symlinkSync(NODE, join(sandbox.folder("mise/22.2.0/bin"), "node"));
  expect(run()).toBe("2");
});
