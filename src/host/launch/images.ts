import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import type { Attachment } from "../../contract/views/attachments.ts";
import type { Image } from "../supervisor/order.ts";
import { longestSideOf } from "./image-size.ts";

function fitsAnyModel({ path, type }: Image, bytes: number): boolean {
  const side = bytes <= LIMITS.image_bytes && longestSideOf(type, readFileSync(path));
  return side ? side <= LIMITS.image_side_pixels : false;
}

/**
 * The files that go to the model as images. A model refuses a whole request over one that is too
 * large. Claude Code scales such an image down first, but Codex may send it larger than it was.
 */
export function chooseImages(
  folder: string,
  files: readonly Attachment[],
  engine: string,
): Image[] {
  const images: Image[] = [];
  let room: number = LIMITS.images_per_turn_bytes;
  // The newest have the first claim.
  for (const { name, bytes, image_type: type } of files.toReversed()) {
    const sent = Math.min(bytes, LIMITS.image_bytes);
    if (type === null || sent > room || images.length === LIMITS.attachments_per_message) continue;
    const image = { path: join(folder, name), type };
    if (engine !== "claude" && !fitsAnyModel(image, bytes)) continue;
    images.unshift(image);
    room -= sent;
  }
  return images;
}
