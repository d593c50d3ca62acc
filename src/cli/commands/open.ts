import { command, option, text } from "../command.ts";
import { parseServerUrl, requireCredentials } from "../connection/credentials.ts";
import { createSignInLink } from "../connection/sign-in-link.ts";
import { openBrowser } from "../terminal/browser.ts";
import { show } from "../terminal/output.ts";

export const open = command({
  name: "open",
  summary: "Open the dashboard, with a link that signs one browser in",
  parameters: {
    url: option(text, "url", "the address that the browser will use, such as a proxy's"),
  },
  async run({ url }) {
    const current = requireCredentials();
    const sign_in_url = await createSignInLink(current, parseServerUrl(url ?? current.url));
    show({ sign_in_url }, () => sign_in_url);
    openBrowser(sign_in_url);
  },
});
