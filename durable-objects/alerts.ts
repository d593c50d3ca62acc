import { SECOND_MS } from "../src/contract/limits.ts";
import type { Delivery, DeliveryFailure } from "../src/workspace/index.ts";
import { sign } from "./ports.ts";

const TIMEOUT_MS = 10_000;

interface Message {
  readonly headers: Record<string, string>;
  readonly body: string;
}

/** Slack reads `<…>` as a mention or a link, and may read a bare `@here` as one too. */
function inertInSlack(text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return escaped.replaceAll("@", "@\u200b");
}

function compose(workspace: string, { channel, alert }: Delivery): Message {
  const { id, topic, title, text, at } = alert;
  const link = new URL(`${channel.dashboard_url}${alert.path}?workspace=${workspace}`).href;
  const json = { "content-type": "application/json" };
  switch (channel.kind) {
    case "ntfy": {
      const login = channel.secret !== null && { authorization: `Bearer ${channel.secret}` };
      return { headers: { title, click: link, ...login }, body: text };
    }
    case "slack": {
      const words = `*${title}*\n${inertInSlack(text)}\n<${link}|Open in Sluice>`;
      return {
        headers: json,
        body: JSON.stringify({ text: words, unfurl_links: false, unfurl_media: false }),
      };
    }
    case "webhook": {
      const body = JSON.stringify({ id, workspace, topic, title, text, link, at });
      const timestamp = String(Math.floor(Date.now() / 1_000));
      const signature = `sha256=${sign(channel.secret ?? "", `${timestamp}.${body}`)}`;
      return {
        headers: { ...json, "sluice-timestamp": timestamp, "sluice-signature": signature },
        body,
      };
    }
  }
}

/** `Retry-After` is a count of seconds or a date. Anything else asks for no particular wait. */
function requestedWaitMs({ headers }: Response): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const waitMs = /^\d+$/.test(value) ? Number(value) * SECOND_MS : Date.parse(value) - Date.now();
  return waitMs > 0 ? waitMs : undefined;
}

/** Gives why it failed, or null. The reason never holds the address, which is often a secret. */
export async function sendAlert(
  workspace: string,
  delivery: Delivery,
): Promise<DeliveryFailure | null> {
  try {
    const response = await fetch(delivery.channel.url, {
      method: "POST",
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...compose(workspace, delivery),
    });
    await response.body?.cancel();
    if (response.ok) return null;
    return {
      reason: `It answered HTTP ${response.status}.`,
      isRateLimited: response.status === 429,
      retryAfterMs: requestedWaitMs(response),
    };
  } catch (error) {
    const isSlow = error instanceof Error && error.name === "TimeoutError";
    return { reason: isSlow ? "It did not answer in time." : "It could not be reached." };
  }
}
