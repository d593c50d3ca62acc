import type { ImageType } from "../../contract/views/attachments.ts";

type Sides = readonly [width: number, height: number];

function sidesOfJpeg(data: Buffer): Sides {
  for (let at = 2; ; at += 2 + data.readUInt16BE(at + 2)) {
    while (data.readUInt8(at + 1) === 0xff) at++;
    const marker = data.readUInt8(at + 1);
    const beginsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (beginsFrame) return [data.readUInt16BE(at + 7), data.readUInt16BE(at + 5)];
  }
}

function sidesOfWebp(data: Buffer): Sides {
  const kind = data.toString("latin1", 12, 16);
  if (kind === "VP8X") return [data.readUIntLE(24, 3) + 1, data.readUIntLE(27, 3) + 1];
  if (kind !== "VP8L") return [data.readUInt16LE(26) & 0x3fff, data.readUInt16LE(28) & 0x3fff];
  const bits = data.readUInt32LE(21);
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1];
}

const SIDES: Readonly<Record<ImageType, (data: Buffer) => Sides>> = {
  "image/png": (data) => [data.readUInt32BE(16), data.readUInt32BE(20)],
  "image/gif": (data) => [data.readUInt16LE(6), data.readUInt16LE(8)],
  "image/jpeg": sidesOfJpeg,
  "image/webp": sidesOfWebp,
};

/** In pixels, as its header says. Undefined if the file ends before it has said. */
export function longestSideOf(type: ImageType, data: Buffer): number | undefined {
  try {
    return Math.max(...SIDES[type](data));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
