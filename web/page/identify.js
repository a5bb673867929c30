// Finds out what a file is from its content, before any pixel is decoded, or says why the page cannot take
// it.

import { checkSize } from "./limits.js";
import { dataOf, hasParts, split, text } from "./parts.js";
import { probe } from "./probe.js";
import { CUT_OFF, DAMAGED, Problem } from "./problems.js";
import { isCutOff } from "./warnings.js";

const MAX_PICTURE_BYTES = 256e6;
const HEAD_BYTES = 1 << 16;

// The first that matches counts. A pattern sees each byte as the character of that code.
const KINDS = {
  jpeg: /^\xff\xd8\xff/,
  png: /^\x89PNG/,
  gif: /^GIF8/,
  webp: /^RIFF....WEBP/s,
  bmp: /^BM....\0\0\0\0/s,
  avif: /^....ftyp(avi[fs]|m[is]f1.{4,20}avi[fs])/s,
  heic: /^....ftyp(hei[cx]|hev[cx]|m[is]f[12])/s,
  jxl: /^(\xff\x0a|\0\0\0\x0cJXL )/,
  tiff: /^(II[*+R]|MM\0[*+]|FUJIFILM|....ftypcrx)/s,
  video: /^(....(ftyp|moov|mdat|free|wide|skip)|\x1aE\xdf\xa3|(....)?G.{187,191}G.{187,191}G)/s,
  oldVideo: /^(RIFF....AVI |FLV|OggS|\0\0\x01[\xba\xb3]|0&\xb2u)/s,
  ico: /^\0\0\x01\0/,
  svg: /^[^\0]*<svg/,
  pdf: /^%PDF/,
};

const convert = (name) =>
  `This browser cannot read ${name}. Save it as a PNG or a JPEG first, or use the picosr command.`;
const REFUSALS = {
  oldVideo: "Browsers cannot read this kind of video. Convert it to MP4 first, or use the picosr command.",
  svg: "An SVG is made of shapes, and is sharp at any size. For a large PNG, export one from a drawing program.",
  pdf: "A PDF is not a picture. Export its pages as PNG first.",
  unknown:
    "This is not a picture or a video that a browser can read. Use a JPEG, PNG, WebP, GIF, MP4 or WebM file.",
};
const UNREADABLE = { heic: convert("HEIC"), jxl: convert("JPEG XL"), tiff: convert("TIFF or raw photos") };

/** An image element reads the header, and decodes nothing until it is shown. */
async function measure(file, kind) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(image.src);
  if (image.naturalWidth) return { width: image.naturalWidth, height: image.naturalHeight };
  const isCut = hasParts(kind) && isCutOff(kind, split(kind, new Uint8Array(await file.arrayBuffer())));
  throw new Problem(UNREADABLE[kind] ?? (isCut ? CUT_OFF : DAMAGED));
}

/** Gives { frames, plays, warnings }, where `plays` is 0 for an animation with no end. */
async function countFrames(file, kind) {
  const type = `image/${kind}`;
  if (!(await globalThis.ImageDecoder?.isTypeSupported(type))) {
    return {
      warnings: ["This browser cannot take animations apart, so only the first frame will be saved."],
    };
  }
  const decoder = new ImageDecoder({ data: await file.arrayBuffer(), type });
  try {
    await Promise.all([decoder.tracks.ready, decoder.completed]);
    const { frameCount, repetitionCount } = decoder.tracks.selectedTrack;
    return { frames: frameCount || 1, plays: Number.isFinite(repetitionCount) ? repetitionCount + 1 : 0 };
  } catch {
    throw new Problem(DAMAGED);
  } finally {
    decoder.close();
  }
}

/** An animated WebP is judged by its first frame, whose pixels follow 16 bytes of place and time. */
async function isLosslessWebp(file) {
  const parts = split("webp", new Uint8Array(await file.arrayBuffer()));
  const frame = dataOf(parts, "ANMF");
  return frame ? text(frame.subarray(16, 20)) === "VP8L" : Boolean(dataOf(parts, "VP8L"));
}

/**
 * Gives { kind, width, height, warnings }, with a picture's `frames` and `isLossless`, or with what `probe`
 * finds of a video.
 */
export async function identify(file) {
  if (!file.size) throw new Problem("The file is empty. Download or copy it again.");
  const bytes = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
  const start = String.fromCharCode(...bytes.subarray(0, 1024));
  const kind = Object.keys(KINDS).find((name) => KINDS[name].test(start)) ?? "unknown";
  if (kind in REFUSALS) throw new Problem(REFUSALS[kind]);
  if (kind === "video") return { kind, ...(await probe(file)) };
  if (file.size > MAX_PICTURE_BYTES) {
    throw new Problem(
      `The page takes pictures of up to ${MAX_PICTURE_BYTES / 1e6} MB. Use the picosr command.`,
    );
  }
  const size = await measure(file, kind);
  checkSize(size, 1);
  const mayMove = { gif: /./, png: /acTL/, webp: /ANIM/, avif: /avis/ }[kind]?.test(text(bytes));
  const isLossless = kind === "webp" && (await isLosslessWebp(file));
  const still = { kind, ...size, isLossless, frames: 1, warnings: [] };
  return mayMove ? { ...still, ...(await countFrames(file, kind)) } : still;
}
