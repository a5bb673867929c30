// Writes an animation. Browsers encode only single pictures, so those are joined here as a PNG's or a WebP's
// frames.

import { applyPalette, GIFEncoder, quantize } from "../vendor/gifenc.js";
import { encode } from "./encode.js";
import { WEBP_FLAGS, withMetadata } from "./metadata.js";
import { big, concat, join, little, newPart, split, webpHeader } from "./parts.js";

const CLEAR = 255; // The place of the clear colour in a GIF's palette.

/** A frame with few enough colours keeps them exactly, as pixel art must. */
function palettise({ data }) {
  const [colours, places] = [new Uint32Array(data.buffer), new Map()];
  for (let at = 0; at < colours.length && places.size <= CLEAR; at++) {
    if (!places.has(colours[at])) places.set(colours[at], places.size);
  }
  const isExact = places.size <= CLEAR;
  const palette = isExact ? [...places.keys()].map((colour) => little(colour, 3)) : quantize(data, CLEAR);
  const indices = isExact
    ? Uint8Array.from(colours, (colour) => places.get(colour))
    : applyPalette(data, palette);
  for (let at = 0; at < indices.length; at++) if (data[4 * at + 3] < 128) indices[at] = CLEAR;
  return { indices, palette: [...palette, ...Array(256 - palette.length).fill([0, 0, 0])] };
}

async function writeGif(frames, plays) {
  const [gif, repeat] = [GIFEncoder(), plays === 1 ? -1 : Math.max(0, plays - 1)];
  for await (const { pixels, milliseconds } of frames) {
    const { indices, palette } = palettise(pixels);
    const options = { palette, repeat, delay: milliseconds, transparent: true, transparentIndex: CLEAR };
    gif.writeFrame(indices, pixels.width, pixels.height, options);
  }
  gif.finish();
  return new Blob([gif.bytesView()], { type: "image/gif" });
}

function pngParts(frames, plays, { width, height }) {
  const parts = [frames[0].parts[0], newPart("png", "acTL", big(frames.length, 4), big(plays, 4))];
  let number = 0;
  for (const frame of frames) {
    const ticks = frame.milliseconds < 65535 ? 1000 : 1; // The delay is a fraction of two 16-bit numbers.
    const delay = [big(Math.round((frame.milliseconds * ticks) / 1000), 2), big(ticks, 2)];
    const place = [big(width, 4), big(height, 4), big(0, 8)];
    parts.push(newPart("png", "fcTL", big(number++, 4), ...place, ...delay, [0, 0]));
    const data = concat(frame.parts.filter(({ name }) => name === "IDAT").map((part) => part.data));
    parts.push(
      frame === frames[0] ? newPart("png", "IDAT", data) : newPart("png", "fdAT", big(number++, 4), data),
    );
  }
  return [...parts, newPart("png", "IEND")];
}

function webpParts(frames, plays, size) {
  const REPLACE = 2; // A frame is not blended with the one before it.
  const framed = ({ parts, milliseconds }) => {
    const numbers = [0, 0, size.width - 1, size.height - 1, Math.round(milliseconds)].map((one) =>
      little(one, 3),
    );
    const pixels = parts.filter(({ name }) => ["ALPH", "VP8 ", "VP8L"].includes(name));
    return newPart("webp", "ANMF", ...numbers, [REPLACE], ...pixels.map(({ bytes }) => bytes));
  };
  const header = webpHeader(WEBP_FLAGS.animated | WEBP_FLAGS.alpha, size);
  return [header, newPart("webp", "ANIM", little(0, 4), little(plays, 2)), ...frames.map(framed)];
}

/** `frames` yields { pixels, milliseconds }, all of that size. `plays` is 0 for an animation with no end. */
export async function encodeAnimation(frames, plays, size, encoding) {
  const { format, quality } = encoding;
  if (format === "gif") return writeGif(frames, plays);
  const encoded = [];
  for await (const { pixels, milliseconds } of frames) {
    const still = await encode([pixels], { format, quality, hasAlpha: true });
    encoded.push({ parts: split(format, new Uint8Array(await still.arrayBuffer())), milliseconds });
  }
  const parts = (format === "png" ? pngParts : webpParts)(encoded, plays, size);
  return join(format, await withMetadata(format, parts, encoding, size));
}
