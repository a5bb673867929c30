// How large a result the page makes.

import { Problem } from "./problems.js";

const MAX_SIDE = 16384;
const MAX_MEGAPIXELS = 120;

const tried = new Map(); // A video's frames need no trial each.

/**
 * A browser does not tell its canvas limit, which on phones is small. Past it, a canvas throws or stays
 * clear.
 */
function canvasHolds(width, height) {
  try {
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    context.fillRect(width - 1, height - 1, 1, 1);
    const isDrawn = context.getImageData(width - 1, height - 1, 1, 1).data[3] > 0;
    context.canvas.width = 0; // This frees its memory at once.
    return isDrawn;
  } catch {
    return false;
  }
}

/** Why there can be no result of this size, or "". */
function obstacle(width, height) {
  if (Math.max(width, height) > MAX_SIDE)
    return `A result here may have ${MAX_SIDE.toLocaleString("en")} pixels a side`;
  if (width * height > MAX_MEGAPIXELS * 1e6) return `A result here may have ${MAX_MEGAPIXELS} megapixels`;
  const size = `${width}×${height}`;
  if (!tried.has(size)) tried.set(size, canvasHolds(width, height));
  return tried.get(size) ? "" : `This browser cannot hold a picture of ${size}`;
}

export function checkSize({ width, height }, scale) {
  const why = obstacle(width * scale, height * scale);
  if (!why) return;
  let fitting = scale - 1;
  while (fitting && obstacle(width * fitting, height * fitting)) fitting--;
  const choice = fitting > 1 ? `×${fitting}` : "the size “Same”";
  const [where, cure] = fitting ? [` at ×${scale}`, `Choose ${choice}, or use`] : ["", "Use"];
  throw new Problem(`${width}×${height} is too large${where}. ${why}. ${cure} the picosr command.`);
}
