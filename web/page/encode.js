// Writes pixels as a PNG, a JPEG or a WebP, through the browser's own encoders.

import { imageData, shownSize } from "./canvas.js";
import { exifFor } from "./exif.js";
import { FORMATS, pictureFormat, qualityOf } from "./formats.js";
import { MAX_JPEG_EXIF, withMetadata } from "./metadata.js";
import { join, split } from "./parts.js";
import { Problem } from "./problems.js";

const MAX_WEBP_SIDE = 16383;

/** How a Picture's result of that size is written: { format, quality, hasAlpha, icc, exif, warnings }. */
export function encodingFor(picture, output, size) {
  const [format, { icc, exif }] = [pictureFormat(picture, output), picture.metadata];
  const { hasAlpha } = picture;
  const quality = qualityOf(picture, output) ?? 100;
  const encoding = { format, quality, hasAlpha, icc: icc ?? undefined, warnings: [] };
  if (format === "webp" && Math.max(size.width, size.height) > MAX_WEBP_SIDE) {
    throw new Problem("A WebP has at most 16,383 pixels a side. Choose PNG or JPEG.");
  }
  if (format === "jpeg" && hasAlpha) {
    encoding.warnings.push("JPEG has no transparency, so clear parts become white. PNG and WebP keep them.");
  }
  if (exif && output.keepsDetails) {
    if (format !== "jpeg" || exif.length <= MAX_JPEG_EXIF) encoding.exif = exifFor(exif, size);
    if (!encoding.exif) encoding.warnings.push("Its date, camera and place could not be kept.");
  }
  return encoding;
}

function canvasOf(bands, { format, hasAlpha }) {
  const height = bands.reduce((sum, band) => sum + band.height, 0);
  const options = { willReadFrequently: true, alpha: hasAlpha };
  const context = new OffscreenCanvas(bands[0].width, height).getContext("2d", options);
  bands.reduce((top, band) => (context.putImageData(imageData(band), 0, top), top + band.height), 0);
  if (format === "jpeg" && hasAlpha) {
    Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: "#fff" });
    context.fillRect(0, 0, bands[0].width, height);
  }
  return context.canvas;
}

function stretched(canvas, aspect) {
  const { width, height } = shownSize(canvas, aspect);
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(canvas, 0, 0, width, height);
  return context.canvas;
}

/**
 * Joins bands of rows into a file. Viewers take a picture's pixels for square, so another `aspect` is
 * stretched.
 */
export async function encode(bands, encoding) {
  const { format, quality, icc, exif, aspect = 1 } = encoding;
  const canvas = aspect === 1 ? canvasOf(bands, encoding) : stretched(canvasOf(bands, encoding), aspect);
  const size = { width: canvas.width, height: canvas.height };
  const blob = await canvas.convertToBlob({ type: `image/${format}`, quality: quality / 100 }).catch(() => {
    throw new Problem(
      `The browser could not write so large a ${FORMATS[format].label}. Choose a smaller size.`,
    );
  });
  canvas.width = 0; // This frees its memory at once.
  if (!icc && !exif) return blob;
  const parts = split(format, new Uint8Array(await blob.arrayBuffer()));
  return join(format, await withMetadata(format, parts, encoding, size));
}
