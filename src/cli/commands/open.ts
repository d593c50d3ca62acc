import { command, option, text } from "../command.ts";
import { connect } from "../connection/client.ts";
import { parseServerUrl } from "../connection/credentials.ts";
import { openBrowser } from "../terminal/browser.ts";
import { show } from "../terminal/output.ts";

export const open = command({
  name: "open",
  summary: "Open the dashboard, with a link that signs one browser in",
  parameters: {
    url: option(text, "url", "the address that the browser will use, such as a proxy's"),
  },
  async run({ url }) {
    const client = connect();
    const { path } = await client.call("create_sign_in_link", {});
    const sign_in_url = parseServerUrl(url ?? client.options.url) + path;
    show({ sign_in_url }, () => sign_in_url);
    openBrowser(sign_in_url);
  },
});
