import { describe, expect, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { APPROVE, startSluice } from "../support/sluice.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

describe.skipIf(LACKS_CHROMIUM)("in a browser", () => {
  test("a new user gets from an empty workspace to a merged task", async () => {
    const sandbox = createSandbox();
    const agent = `
      if [ "$SLUICE_ROLE" = reviewer ]; then ${APPROVE}
      elif grep -q 'Comment on price.txt, line 1'; then echo 'price: 12' > price.txt; echo Raised it to twelve
      else echo Reading the shop; ${waitForFile(`${sandbox.root}/go`)}; echo 'price: 10' > price.txt; echo Wrote the price
      fi`;
    const sluice = await startSluice({ sandbox, profiles: { agent } });
    const repository = createRepository(sandbox);
    const { page, problems, button, link, see } = await openDashboard(sluice);

    await button("Add a project").click();
    await page.getByLabel("Repository", { exact: true }).fill(repository.url);
    await page.getByLabel("Check command").fill("test -s price.txt");
    await button("Add project").click();

    await button("Start a task").click();
    await page.getByLabel("What should the agent do?").fill("Set the price");
    await button("Start task").click();

    await see("Reading the shop");
    expect(await page.getByText("Wrote the price").count()).toBe(0);
    sandbox.write("go", "");
    await see("Wrote the price");

    await link("Changes").click();
    await button("Comment on line 1 of price.txt").click();
    await page.getByLabel("Comment", { exact: true }).fill("Make it twelve");
    await button("Review (1)").click();
    await button("Send to the agent").click();
    await see("price: 12");

    const [task] = (await sluice.call("list_tasks", {})).tasks;
    await until(async () => (await sluice.ask(task)).sha === task.head);
    await link(/^Needs you/).click();
    await see(task.head.slice(0, 7));
    await button("Approve").click();
    await see("Nothing needs you");
    await sluice.merged(task);
    await link(task.name).click();
    await see("Receipt");
    expect(repository.read("price.txt")).toBe("price: 12");

    const reply = page.locator(".item", { hasText: "Raised it to twelve" });
    await reply.getByRole("button", { name: "Bookmark this message" }).click();
    await button("Remove the bookmark of this message").waitFor();
    await link("Bookmarks").click();
    await page.getByLabel("Search bookmarks").fill("TWELVE");
    await page.locator("mark", { hasText: "twelve" }).waitFor();
    await link(task.name).click();
    await page.locator("[data-target]", { hasText: "Raised it to twelve" }).waitFor();
    expect(problems).toEqual([]);
  });

  test("an app on another port of this machine cannot act with the cookie that it is sent", async () => {
    const sluice = await startSluice();
    const { page } = await openDashboard(sluice);
    const { origin } = new URL(page.url());
    const app = await serveOnLoopback(({ headers }, reply) => reply.end(headers.cookie));
    await page.goto(app.url);
    const cookie = await page.locator("body").innerText();
    const [, workspace, token] = /sluice_session_\d+\.([\w-]+)=(\S+)/.exec(cookie);
    expect(await page.evaluate("localStorage.length")).toBe(0);
    for (const headers of [{ cookie, origin }, { authorization: `Bearer ${token}` }]) {
      const init = { method: "POST", headers, body: "{}" };
      expect((await fetch(`${origin}/v1/workspaces/${workspace}/whoami`, init)).status).toBe(401);
    }
    await page.goto("/machines");
    await page.getByRole("heading", { name: "Machines" }).waitFor();
  });

  test("a sign-in link works once, and leads to the page that was wanted", async () => {
    const sluice = await startSluice();
    const { page, fillIn, see } = await openDashboard(sluice, { signIn: false });
    const { path } = await sluice.call("create_sign_in_link", {});

    await page.goto("/machines");
    await see("This browser is not signed in");
    await page.goto(path);
    await page.getByRole("heading", { name: "Machines" }).waitFor();
    expect(new URL(page.url()).hash).toBe("");
    expect(await page.evaluate("document.cookie")).toBe("");

    await fillIn("Sign out");
    await see("This browser is not signed in");
    await page.goto(path);
    await see("That link has been used");
  });

  test("one link signs in to each of the owner's workspaces, whose bookmarks are joined", async () => {
    const sluice = await startSluice();
    const { url } = createRepository(sluice.sandbox);
    const call = async (name, input) =>
      JSON.parse((await sluice.cli(["call", name, JSON.stringify(input)])).stdout);
    async function keep(name: string) {
      await call("add_project", { name: "shop", repo: url });
      await call("start_session", { project: "shop", name, prompt: `About ${name}` });
      await until(
        async () => (await call("create_bookmark", { session: name, item_id: 1 })).created,
      );
    }
    sluice.configure({ profiles: { agent: "true" } });
    await keep("apples");
    await sluice.cli(["workspace", "create", "other"]);
    await keep("pears");

    const { page, problems, link, see, submit, fillIn } = await openDashboard(sluice, {
      signIn: false,
    });
    const chooser = page.getByLabel("Switch workspace");
    await page.goto((await sluice.cli(["open"])).stdout.trim());
    expect(await chooser.inputValue()).toBe("other");
    await link("Bookmarks").click();
    await see("About apples");
    expect(await page.locator("main li strong").allInnerTexts()).toEqual(["pears", "apples"]);

    await link("apples").click();
    await page.locator("[data-target]", { hasText: "About apples" }).waitFor();
    expect(await chooser.inputValue()).toBe("default");
    await link("Bookmarks").click();
    const pears = page.locator("main li", { hasText: "pears" });
    await pears.getByRole("button", { name: "Remove the bookmark" }).click();
    await submit();
    await pears.waitFor({ state: "detached" });
    expect((await call("list_bookmarks", {})).bookmarks).toEqual([]);
    expect(problems).toEqual([]);

    await page.goto("/?workspace=third");
    await see("not signed in to third");
    await page.goto("/");
    await fillIn("Sign out");
    await see("This browser is not signed in.");
    expect(await page.context().cookies()).toEqual([]);
  });

  test("a refusal shows beside its form and keeps what was typed, all by keyboard", async () => {
    const sluice = await startSluice({ profiles: { agent: "true" } });
    await sluice.addProject();
    const { page, loaded } = await openDashboard(sluice);

    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").and(page.locator(":focus")).waitFor();
    await page.keyboard.type("machi");
    await page.getByRole("option", { name: "Machines", selected: true }).waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Machines" }).waitFor();

    await page.keyboard.press("c");
    const prompt = page.getByLabel("What should the agent do?");
    await prompt.and(page.locator(":focus")).waitFor();
    await page.keyboard.type("A long and careful prompt");
    await page.getByText("More options").press("Enter");
    await page.getByLabel("Tasks that must merge first").fill("no-such-task");
    await loaded();
    await page.keyboard.press("Control+Enter");

    expect(await page.getByRole("dialog").getByRole("alert").innerText()).toContain("no-such-task");
    expect(await prompt.inputValue()).toBe("A long and careful prompt");
  });

  test("markup, images and script links stay text", async () => {
    const sluice = await startSluice();
    await sluice.addProject();
    const prompt = [
      '<script>document.title = "ran"</script><img src="/raw.png"><b>bold</b>',
      "![tracker](/pixel.png) [press me](javascript:alert(1)) [docs](https://example.com/docs)",
    ].join("\n\n");
    const task = await sluice.start(undefined, { prompt, name: "<i>name</i>" });
    const { page, problems, see } = await openDashboard(sluice);

    await page.goto(`/tasks/${task.id}/brief`);
    await see("<b>bold</b>");
    await see("press me");
    expect(await page.locator("h1").innerText()).toBe("<i>name</i>");
    expect(await page.locator("main :is(script, img, b, h1 i)").count()).toBe(0);
    const links = await page.locator(".markdown a").evaluateAll((all) => all.map((a) => a.href));
    expect(links).toEqual(["https://example.com/docs"]);
    expect(problems).toEqual([]);
  });

  test("a dropped connection shows, and the transcript catches up with no gap", async () => {
    const sandbox = createSandbox();
    const talker = `echo before; ${waitForFile(`${sandbox.root}/go`)}; echo during; touch '${sandbox.root}/said'; ${waitForFile(`${sandbox.root}/end`)}; echo after`;
    const sluice = await startSluice({ sandbox, apart: true, profiles: { talker } });
    await sluice.addProject();
    const task = await sluice.start("talker");
    const { page, see } = await openDashboard(sluice);
    await page.goto(`/tasks/${task.id}`);
    await see(/^before$/);

    await sluice.server.kill();
    await see("The connection is lost");
    sandbox.write("go", "");
    await until(() => sandbox.sh("ls said"));
    await sluice.startServer();
    await page.getByText("The connection is lost").waitFor({ state: "detached" });
    sandbox.write("end", "");

    await see(/after$/);
    const said = await page.locator("[data-kind=output] pre").allInnerTexts();
    expect(said.join("\n")).toBe("before\nduring\nafter");
  });
});
