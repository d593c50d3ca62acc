// These tests find the forms and buttons by walking the pages, so a new one is covered unasked.
import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import { until } from "../support/sandbox.ts";
import { openDashboard, wireNamesOn } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";
import { startShowcase } from "./showcase.ts";
import { viewsOf } from "./views.ts";

type Tab = Awaited<ReturnType<typeof openDashboard>>;

const WRITES = new Map(
  OPERATIONS.filter(({ effect }) => effect !== "read").map((each) => [each.name, each]),
);
const MENUS = "button[aria-haspopup=menu]:visible";
const BUTTONS = "button[data-operation]:visible";

async function go({ page, see, settled }: Tab, [, path, words]: string[]) {
  await page.evaluate((to) => history.pushState(null, "", to), path);
  await see(words);
  await settled();
}

/** Every button and menu item that offers a write, once, with how to get to it in any tab. */
async function* controlsOf(tab: Tab, showcase) {
  const { page } = tab;
  const seen = new Set();
  const describeAll = (all: Locator) =>
    all.evaluateAll((elements) =>
      elements.map((element) => ({
        operation: element.dataset.operation,
        label: element.getAttribute("aria-label") ?? element.textContent,
        form: element.closest("form")?.querySelector("[name]")?.name,
        hasDialog: element.matches("[role=menuitem], [aria-haspopup=dialog]"),
      })),
    );
  for (const view of viewsOf(showcase).filter(
    ([name, , , key]) => !key && !showcase.omitted?.includes(name),
  )) {
    await go(tab, view);
    const found = (await describeAll(page.locator(BUTTONS))).map((control) => ({
      ...control,
      menu: undefined,
    }));
    for (const menu of (await page.locator(MENUS).all()).keys()) {
      await page.locator(MENUS).nth(menu).click();
      await page.getByRole("menu").waitFor();
      found.push(
        ...(await describeAll(page.getByRole("menuitem"))).map((item) => ({ ...item, menu })),
      );
      await page.keyboard.press("Escape");
      await page.getByRole("menu").waitFor({ state: "detached" });
    }
    for (const control of found) {
      const { operation, label, form, menu } = control;
      const name = `${operation}: ${form ?? label}`;
      if (seen.has(name)) continue;
      seen.add(name);
      async function reach(where: Tab) {
        const within = form ? where.page.locator(`form:has([name="${form}"])`) : where.page;
        const isInMenu = menu !== undefined;
        if (isInMenu) await where.page.locator(MENUS).nth(menu).click();
        const named = within.getByRole(isInMenu ? "menuitem" : "button", {
          name: label,
          exact: true,
        });
        return named.and(where.page.locator(`[data-operation=${operation}]`)).first();
      }
      yield { ...control, name, view, reach };
    }
  }
}

/** Three valid values of each field that will not take any text. */
const SAMPLES = {
  linear_team: ["ENG", "OPS", "WEB"],
  linear_token_env: ["KEY_ONE", "KEY_TWO", "KEY_THREE"],
  time_zone: ["Europe/Oslo", "Asia/Tokyo", "America/Lima"],
  cron: ["1 3 * * *", "2 3 * * *", "3 3 * * *"],
  model: ["helper", "builder", "codemod"],
  area: ["shop", "billing", "shop, billing"],
  checkout: ["/one", "/two", "/three"],

  dashboard_url: ["https://one.example", "https://two.example", "https://three.example"],
  until: ["07:01", "07:02", "07:03"],
};
/** To change these would take the thing away from under the other tab, or they are never shown. */
const LEFT_ALONE = ["repo", "base", "machine", "new_name", "url", "secret"];

async function textFieldsOf(form: Locator) {
  const all = await form
    .locator("input:not([type=checkbox], [type=file]), textarea")
    .evaluateAll((fields) =>
      fields.map(({ name, required, inputMode, value, placeholder }) => ({
        name,
        required,
        inputMode,
        value,
        placeholder,
      })),
    );
  return all.map((field) => ({
    ...field,
    samples:
      SAMPLES[field.name] ?? (field.inputMode ? ["11", "12", "13"] : ["one", "two", "three"]),
  }));
}

describe.skipIf(LACKS_CHROMIUM)("in the whole dashboard", { timeout: 400_000 }, () => {
  test("every edit form keeps another's change, and clears what is emptied", async () => {
    const showcase = await startShowcase();
    const [mine, theirs] = [
      await openDashboard(showcase.sluice),
      await openDashboard(showcase.sluice),
    ];
    const edited = new Set();

    for await (const { name, operation, form: inline, hasDialog, view, reach } of controlsOf(
      mine,
      showcase,
    )) {
      async function open(tab: Tab) {
        const control = await reach(tab);
        if (inline)
          return tab.page.locator("form", { has: tab.page.locator(`[name="${inline}"]`) });
        await control.click();
        await tab.dialog.waitFor();
        return tab.dialog.locator("form");
      }
      if (!inline && !hasDialog) continue;
      let form = await open(mine);
      if (!(await form.evaluate((element) => "edits" in element.dataset))) {
        if (!inline) await mine.page.keyboard.press("Escape");
        continue;
      }
      edited.add(operation);
      const fields = (await textFieldsOf(form)).filter((field) => !LEFT_ALONE.includes(field.name));
      const optional = fields.filter(({ required }) => !required);
      const type = (into: Locator, field, text) =>
        into.locator(`[name="${field.name}"]`).fill(text);
      async function save(tab: Tab, saved: Locator) {
        await saved.locator("[type=submit]").click();
        const done = inline
          ? saved.getByText("saved").waitFor()
          : tab.dialog.waitFor({ state: "detached" });
        await done.catch(async () => expect.fail(`${name}: ${await saved.innerText()}`));
      }
      /** As the server has them, read by a tab that has just loaded. */
      async function stored() {
        await theirs.page.goto(view[1]);
        await theirs.page.locator("h1").waitFor();
        await theirs.settled();
        const other = await open(theirs);
        return {
          other,
          values: Object.fromEntries(
            (await textFieldsOf(other)).map((field) => [field.name, field.value]),
          ),
        };
      }

      const tick = form.locator("[type=checkbox]").last();
      const [first, last] = [fields[0], fields.at(-1)];
      if (first) {
        const { other } = await stored();
        await type(form, first, first.samples[0]);
        const isTicking = first === last && (await tick.count()) > 0;
        const wasTicked = isTicking && (await tick.isChecked());
        if (isTicking) await other.locator("[type=checkbox]").last().click();
        else if (first !== last) await type(other, last, last.samples[1]);
        await save(theirs, other);
        await save(mine, form);

        const after = await stored();
        expect(after.values[first.name], name).toBe(first.samples[0]);
        if (isTicking)
          expect(await after.other.locator("[type=checkbox]").last().isChecked(), name).toBe(
            !wasTicked,
          );
        else if (first !== last) expect(after.values[last.name], name).toBe(last.samples[1]);
      } else await mine.page.keyboard.press("Escape");

      for (const isEmptying of optional.length > 0 ? [false, true] : []) {
        form = await open(mine);
        for (const field of optional) await type(form, field, isEmptying ? "" : field.samples[2]);
        await save(mine, form);
        const { values } = await stored();
        for (const { name: field, placeholder } of optional) {
          // One that must have a value goes back to the default that it showed.
          const isCleared = ["", placeholder].includes(values[field]);
          expect(isCleared, `${name}, ${field} is ${values[field]}`).toBe(isEmptying);
        }
      }
    }
    expect(edited).toEqual(
      new Set([
        "describe_change",
        "recipe_update",
        "save_memory",
        "set_bookmark_note",
        "set_group",
        "set_priority",
        "set_schedule",
        "update_alert_channel",
        "update_card",
        "update_lead",
        "update_machine",
        "update_project",
        "update_settings",
      ]),
    );
  });

  test("a double click on any button acts once, and a refusal is in the page's words", async () => {
    const showcase = await startShowcase();
    const tab = await openDashboard(showcase.sluice);
    const { page, dialog } = tab;
    let writes = [];
    // Every write is refused, so the button is still there for the second click, and for the next test.
    await page.route(
      (url) =>
        WRITES.has(url.pathname.split("/").at(-1)) || url.pathname.startsWith("/v1/session/"),
      (route) => {
        writes.push(route.request().url().split("/").at(-1));
        const parts = [
          "Refused. Use ",
          { name: "update_project" },
          " for ",
          { name: "launch_timeout_minutes" },
          " or ",
          { name: "plan_reason" },
        ];
        return route.fulfill({
          status: 409,
          json: { error: { code: "wrong_state", message: "Refused", parts } },
        });
      },
    );
    const pressed = new Set();

    for await (const { name, operation, form: inline, hasDialog, menu, reach } of controlsOf(
      tab,
      showcase,
    )) {
      if (operation === "sign_out") continue;
      writes = [];
      let control = await reach(tab);

      if (hasDialog) {
        await (menu === undefined ? control.dblclick() : control.click());
        control = dialog.locator("[type=submit]");
        await control.waitFor();
        expect(writes, `${name} asks first`).toEqual([]);
      } else if (WRITES.get(operation).effect === "destructive") {
        expect(name, "only what can be undone is done unasked").toMatch(/^remove_bookmark/);
      }
      const form = hasDialog
        ? dialog.locator("form")
        : page.locator(`form:has([name="${inline}"])`);
      if (hasDialog || inline) {
        const fields = await textFieldsOf(form);
        const isEdit = (await form.getAttribute("data-edits")) !== null;
        for (const [index, { name: field, required, value, samples }] of fields.entries()) {
          if ((required && !value) || (isEdit && index === 0))
            await form.locator(`[name="${field}"]`).fill(samples[0]);
        }
        if (isEdit && fields.length === 0) await form.locator("select").selectOption({ index: 0 });
      }

      await control.dblclick();
      const refusal = page.getByRole("alert").filter({ hasText: "Refused. Use “Rules” for" });
      await refusal.first().waitFor();
      await until(async () => (await page.locator("[data-busy]").count()) === 0);
      expect(writes, name).toEqual([operation]);
      expect.soft(await wireNamesOn(page), name).toEqual([]);
      pressed.add(operation);

      if (hasDialog) await dialog.getByRole("button", { name: "Close" }).click();
      else if (inline)
        await form.locator("input:not([type=checkbox], [type=file]), textarea").first().fill("");
      else await page.locator(".toast").getByRole("button", { name: "Dismiss" }).click();
      await refusal.waitFor({ state: "detached" });
    }
    expect([...pressed]).toEqual(
      expect.arrayContaining(["run_recipe", "answer_ask", "drop", "send", "stop_all"]),
    );
    expect(pressed.size).toBeGreaterThan(55);
  });

  test("members and viewers are offered only what they may do", async () => {
    const showcase = await startShowcase();
    const offered = {};
    for (const role of ["member", "viewer"]) {
      const tab = await openDashboard(showcase.sluice, { role });
      const pages = { ...showcase, omitted: ["batch-plan", "settings"] };
      offered[role] = [];
      for await (const { operation } of controlsOf(tab, pages)) offered[role].push(operation);
      await go(tab, ["settings", "/settings", "Dollars a day"]);
      expect(await tab.field("Dollars a day").isDisabled()).toBe(true);
      expect(await tab.page.locator(`main ${BUTTONS}`).count()).toBe(0);
      expect(
        offered[role].filter((operation) => !WRITES.get(operation).roles.includes(role)),
      ).toEqual([]);
      expect(tab.problems).toEqual([]);
    }
    expect(offered.viewer).toEqual(["sign_out"]);
    expect(offered.member).toEqual(expect.arrayContaining(["send", "drop", "run_recipe"]));
  });
});
