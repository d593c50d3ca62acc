import { expect, test } from "vitest";
import { startSluice } from "../support/sluice.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

const shot = (page, name: string) =>
  process.env.SLUICE_SCREENSHOTS &&
  page.screenshot({ path: `.reports/screenshots/team-${name}.png` });

const WORK = `echo "A line to read" > "$SLUICE_TASK"; sluice memory save rule "A rule" --scope shop || true`;

test.skipIf(LACKS_CHROMIUM)(
  "an invited member sees their projects, and steers only their own task",
  async () => {
    const sluice = await startSluice({ profiles: { work: WORK } });
    await sluice.addProject({ merge: "manual" });
    await sluice.addProject({ merge: "manual" }, { name: "payroll" });
    const owners = await sluice.start("work", { name: "owners" });
    await sluice.start("work", { name: "later", needs: [owners.id], items: ["Count the stock"] });
    await sluice.start("work", { name: "salaries", project: "payroll" });

    const owner = await openDashboard(sluice);
    await owner.page.goto("/projects/shop");
    await owner.see("Label that starts a task");
    expect(await owner.page.getByText("Who approves a merge").count()).toBe(0);
    await owner.page.goto("/settings");
    await owner.button("Invite someone").click();
    for (const [label, value] of Object.entries({
      Name: "Ada",
      Email: "ada@example.com",
      "Only these projects": "shop",
    }))
      await owner.dialog.getByLabel(label, { exact: true }).fill(value);
    await shot(owner.page, "invite");
    await owner.confirm();
    await owner.see("It works once");
    const [link] = /http\S+sign-in\S+/.exec(await owner.dialog.innerText());

    const ada = await openDashboard(sluice, { signIn: false });
    await ada.page.goto(link);
    await ada
      .button(/^New task/)
      .first()
      .click();
    await ada.dialog.getByRole("textbox").first().fill("hers");
    expect(await ada.dialog.getByText("Merge without asking me").count()).toBe(0);
    await ada.confirm();
    await ada.page.goto("/tasks/hers");
    await ada.see("Someone else must approve this");
    await shot(ada.page, "own-task");
    expect([
      await ada.button("Approve").count(),
      await ada.button("More controls").count(),
    ]).toEqual([0, 1]);
    await ada.page.goto(`/tasks/${owners.id}`);
    await ada.see("Someone else must answer this");
    expect(await ada.button("More controls").count()).toBe(0);
    await ada.page.goto(`/tasks/${owners.id}/changes`);
    await ada.see("A line to read");
    expect(await ada.button(/^Comment/).count()).toBe(0);
    await ada.page.goto("/tasks/later");
    await ada.see("Count the stock");
    expect(await ada.button(/^(Add a checklist item|Mark ready|Stop waiting)/).count()).toBe(0);
    expect(await ada.page.getByRole("checkbox").isDisabled()).toBe(true);

    const chat = { project: "shop", prompt: "The owner's question", model: "work" };
    const { session } = await sluice.call("start_session", chat);
    for (const [offered, { page, see, button }] of [ada, owner].entries()) {
      await page.goto(`/chats/${session.id}`);
      await see(chat.prompt);
      expect([await button(/^Send/).count(), await button("More controls").count()]).toEqual([
        offered,
        offered,
      ]);
      await shot(page, `chat-${offered}`);
    }

    await owner.page.goto("/");
    await owner.see("A rule");
    await ada.page.goto("/");
    await ada.settled();
    expect(await ada.page.getByText("A rule").count()).toBe(0);

    await ada.page.goto("/settings");
    await ada.button("New token").click();
    expect(await ada.field("Role").locator("option").allInnerTexts()).toEqual([
      "member",
      "viewer",
      "client",
    ]);
    await ada.page.keyboard.press("Escape");

    const places = await ada.page
      .locator("nav.navigation a")
      .evaluateAll((links) => links.map(({ href }) => href));
    expect(places.length).toBeGreaterThan(10);
    for (const place of places) {
      await ada.page.locator(`nav.navigation a[href="${new URL(place).pathname}"]`).click();
      await ada.settled();
      expect(await ada.page.locator("body").innerText(), place).not.toMatch(/payroll|salaries/);
    }
    await shot(ada.page, "her-settings");
    expect(ada.problems).toEqual([]);

    await owner.page.goto("/settings");
    await owner.choose("Edit", { "Account on the forge": "ada" }, "Change Ada");
    await shot(owner.page, "people");
    expect((await sluice.call("list_people", {})).people).toMatchObject([
      { login: "ada", role: "member", projects: ["shop"] },
    ]);
    await owner.choose("Remove", {}, "Change Ada");
    await ada.page.reload();
    await ada.see("not signed in");

    await owner.button("Invite someone").click();
    await owner.field("Role").selectOption("owner");
    await owner.page.getByRole("checkbox", { name: "This is me" }).check();
    await owner.submit({ Name: "Grace", Email: "grace@example.com" });
    await owner.page.locator(".account").getByText("Grace").waitFor();
  },
);
