// Takes the ICC profile and the EXIF out of a file's parts, and puts them into another's. A canvas keeps
// neither.

import { ascii, concat, dataOf, newPart, text, viewOf, webpHeader } from "./parts.js";

const [APP0, APP1, APP2] = [0xe0, 0xe1, 0xe2];
const [EXIF, ICC] = ["Exif\0\0", "ICC_PROFILE\0"];
export const MAX_JPEG_EXIF = 65533 - EXIF.length;
const ICC_PIECE = 65000;
export const WEBP_FLAGS = { animated: 2, exif: 8, alpha: 16, icc: 32 };

const begins = (data, start) => text(data.subarray(0, start.length)) === start;
const isExif = ({ name, data }) => (name === APP1 ? begins(data, EXIF) : name === "eXIf" || name === "EXIF");
const isColour = ({ name, data }) =>
  name === APP2 ? begins(data, ICC) : ["iCCP", "sRGB", "gAMA", "cHRM", "ICCP"].includes(name);

async function through(stream, bytes) {
  return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(stream)).arrayBuffer());
}

async function profileOf(kind, parts) {
  if (kind === "webp") return dataOf(parts, "ICCP");
  if (kind === "png") {
    const data = dataOf(parts, "iCCP");
    const packed = data?.subarray(data.indexOf(0) + 2);
    return packed && through(new DecompressionStream("deflate"), packed).catch(() => undefined);
  }
  const pieces = parts.filter(isColour).map(({ data }) => data.subarray(ICC.length));
  return pieces.length ? concat(pieces.sort((a, b) => a[0] - b[0]).map((one) => one.subarray(2))) : undefined;
}

/** Many programs state sRGB in a PNG as a gamma of 2.2, and a red whose x is 0.64. */
function statesSrgb(parts) {
  const isNear = (data, at, value) =>
    !(data?.length >= at + 4) || Math.abs(viewOf(data).getUint32(at) - value) < 500;
  return isNear(dataOf(parts, "gAMA"), 0, 45455) && isNear(dataOf(parts, "cHRM"), 8, 64000);
}

/**
 * Gives { icc, exif }. `icc` is an RGB profile, or null for sRGB. It is undefined for colours that the
 * browser has to convert, such as CMYK.
 */
export async function readMetadata(kind, parts) {
  const [profile, exif] = [await profileOf(kind, parts), parts.find(isExif)?.data];
  let icc = statesSrgb(parts) ? null : undefined;
  if (profile) icc = text(profile.subarray(16, 20)) === "RGB " ? profile : undefined;
  return {
    icc: dataOf(parts, "cICP") ? undefined : icc,
    exif: exif?.slice(begins(exif, EXIF) ? EXIF.length : 0),
  };
}

/**
 * The parts with this EXIF or none, and with this profile or none. An undefined `icc` leaves their colours
 * alone.
 */
export async function withMetadata(kind, parts, { icc, exif }, size) {
  const [first, ...rest] = parts.filter((part) => !isExif(part) && !(icc !== undefined && isColour(part)));
  const part = (name, ...pieces) => (pieces.at(-1) ? [newPart(kind, name, ...pieces)] : []);
  if (kind === "png") {
    const packed = icc && (await through(new CompressionStream("deflate"), icc));
    return [first, ...part("iCCP", ascii("ICC\0\0"), packed), ...part("eXIf", exif), ...rest];
  }
  if (kind === "jpeg") {
    const added = part(APP1, ascii(EXIF), exif);
    for (let index = 0, count = Math.ceil((icc?.length ?? 0) / ICC_PIECE); index < count; index++) {
      const piece = icc.subarray(index * ICC_PIECE, (index + 1) * ICC_PIECE);
      added.push(...part(APP2, ascii(ICC), [index + 1, count], piece));
    }
    return first.name === APP0 ? [first, ...added, ...rest] : [...added, first, ...rest];
  }
  const body = [
    ...part("ICCP", icc),
    ...(first.name === "VP8X" ? [] : [first]),
    ...rest,
    ...part("EXIF", exif),
  ];
  const flags = (dataOf(body, "ICCP") ? WEBP_FLAGS.icc : 0) | (exif ? WEBP_FLAGS.exif : 0);
  if (first.name === "VP8X") {
    const others = first.data[0] & ~(WEBP_FLAGS.icc | WEBP_FLAGS.exif);
    return [newPart(kind, "VP8X", [others | flags], first.data.subarray(1)), ...body];
  }
  const alpha = first.name === "VP8L" ? first.data[4] & WEBP_FLAGS.alpha : 0; // Both have it in the same bit.
  return flags ? [webpHeader(flags | alpha, size), ...body] : body;
}
