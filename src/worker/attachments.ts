import { Hono } from "hono";
import { decodeBase64 } from "hono/utils/encode";
import { countParts } from "../contract/attachment-parts.ts";
import type { Attachment } from "../contract/views/attachments.ts";
import { type App, ask, callerOf } from "./call.ts";
import { requireTokenOf } from "./cookies.ts";

/** Anyone who can attach a file chooses its bytes, so only a plain image is shown in place. */
function headersOf({ name, image_type }: Attachment): Record<string, string> {
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return {
    "content-type": image_type ?? "application/octet-stream",
    "content-disposition": `${image_type ? "inline" : "attachment"}; filename*=UTF-8''${encoded}`,
    "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
  };
}

/** Under `/v1/workspaces`. */
export const attachmentRoutes = new Hono<App>();

attachmentRoutes.get("/:workspace/attachments/:attachment", async (c) => {
  const { workspace, attachment } = c.req.param();
  const token = requireTokenOf(c, workspace);
  const read = (part: number) => ask(callerOf(c), token, "read_attachment", { attachment, part });
  const first = await read(0);

  let part = 0;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { data } = part === 0 ? first : await read(part);
      controller.enqueue(decodeBase64(data));
      if (++part === countParts(first.attachment.bytes)) controller.close();
    },
  });
  // With its length known, a download that breaks off is not taken for the whole file.
  const whole = body.pipeThrough(new FixedLengthStream(first.attachment.bytes));
  return new Response(whole, { headers: headersOf(first.attachment) });
});
