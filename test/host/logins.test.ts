import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { shareLogin } from "../../src/host/logins/share.ts";
import { LACKS_SANDBOX, startConfined } from "../support/confined.ts";
import { createSandbox, until } from "../support/sandbox.ts";

const loginWith = (refreshToken: string, more = {}) =>
  JSON.stringify({ oauth: { refreshToken }, ...more });
const read = (path: string) => readFileSync(path, "utf8");

function share(sandbox, name: string, more = {}) {
  const copy = join(sandbox.folder(name), "login.json");
  const login = {
    file: join(sandbox.folder("user"), "login.json"),
    copy,
    renewed: ["oauth"],
    withheld: ["servers"],
    ...more,
  };
  const end = shareLogin(login, (error) => expect.fail(String(error)));
  return { copy, end };
}

test("a token that one agent renews reaches the user and the others, and nothing else of its file does", async () => {
  const sandbox = createSandbox();
  const file = sandbox.write("user/login.json", loginWith("first", { servers: "private" }));
  const [one, two] = [share(sandbox, "one"), share(sandbox, "two")];
  expect(read(one.copy)).toBe(loginWith("first"));

  sandbox.write(one.copy, loginWith("second", { helper: "planted" }));
  await until(() => read(two.copy) === loginWith("second"));
  sandbox.write(two.copy, loginWith(""));
  await until(() => read(two.copy) === loginWith("second"));
  sandbox.write("other.json", loginWith("linked"));
  sandbox.sh(`ln -sf ../other.json ${one.copy}`);
  for (const { end } of [one, two]) end();
  expect(read(file)).toBe(loginWith("second", { servers: "private" }));
  expect([one.copy, two.copy].filter(existsSync)).toEqual([]);
});

test("a login in macOS's keychain is read and renewed there, in no argument", () => {
  const sandbox = createSandbox();
  const log = join(sandbox.root, "log");
  const script = `echo "$*" >> ${log}; if [ $1 = -i ]; then cat > ${log}.input; else echo '${loginWith("first")}'; fi`;
  sandbox.write("bin/security", `#!/bin/sh\n${script}\n`, 0o755);
  vi.stubEnv("PATH", sandbox.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { copy, end } = share(sandbox, "one", {
    keychain: { service: "The service", account: "una" },
  });
  expect(read(copy)).toBe(loginWith("first"));
  sandbox.write(copy, loginWith("second"));
  end();
  const hex = Buffer.from(loginWith("second")).toString("hex");
  expect(read(`${log}.input`)).toBe(
    `add-generic-password -U -s "The service" -a "una" -X ${hex}\n`,
  );
  expect(read(log)).not.toContain(hex);
});

describe.skipIf(LACKS_SANDBOX)("in the sandbox", () => {
  test("a profile gets a copy of what its `login` lists, and no other profile or check does", async () => {
    const command = 'eval "$(tail -n 1)"';
    const host = await startConfined({
      profiles: { other: { engine: "command", command, login: ["~/.other", "~/.codex"] } },
    });
    const files = ["user/.other/login", "user/.codex/auth.json"].map((path) =>
      host.sandbox.write(path, "{}"),
    );
    const look = "cat ~/.other/login ~/.codex/auth.json 2> /dev/null; echo .";
    expect(
      (await host.launch("other", { prompt: `${look}; echo changed > ~/.other/login` })).reply,
    ).toBe("{}{}.\n");
    expect((await host.launch("other", { prompt: look })).reply).toBe("changed\n{}.\n");
    expect([(await host.work(look, host.task.id)).said, (await host.check(look)).log]).toEqual([
      ".",
      ".\n",
    ]);
    expect(files.map(read)).toEqual(["{}", "{}"]);
  });
});
