// Reading and saving pictures, within what a browser's canvas can hold.

import { shownSize } from "./viewer.js";

const MAX_FILE_BYTES = 256e6;
const MAX_SIDE = 16384;
const MAX_MEGAPIXELS = 120;

let proven = ""; // The last size that a canvas held, so that a video's frames need no trial each.

/** A browser does not tell its canvas limit, which on phones is small. Past it, a canvas throws or stays clear. */
function canvasHolds(width, height) {
  if (proven === `${width}×${height}`) return true;
  try {
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.fillRect(width - 1, height - 1, 1, 1);
    const isDrawn = context.getImageData(width - 1, height - 1, 1, 1).data[3] > 0;
    context.canvas.width = 0; // This frees its memory at once.
    if (isDrawn) proven = `${width}×${height}`;
    return isDrawn;
  } catch {
    return false;
  }
}

export function checkSize(width, height, scale) {
  if (Math.max(width, height) * scale > MAX_SIDE || width * height * scale ** 2 > MAX_MEGAPIXELS * 1e6) {
    throw new Error(
      `${width}×${height} is too large at ×${scale}. A result here has at most ${MAX_SIDE} pixels a side and ` +
        `${MAX_MEGAPIXELS} megapixels. Lower the scale, or use the picosr command`,
    );
  }
  if (!canvasHolds(width * scale, height * scale)) {
    throw new Error(
      `${width}×${height} is too large at ×${scale}. This browser has no canvas of ` +
        `${width * scale}×${height * scale} to save it from. Lower the scale, or use the picosr command`,
    );
  }
}

/** A file's picture, upright. Its size is checked from its header, before any pixel is decoded. */
export async function decode(file, scale) {
  if (!file.size) throw new Error("the file is empty");
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`the file is over ${MAX_FILE_BYTES / 1e6} MB. Use the picosr command`);
  }
  const unreadable = new Error("this is not a picture or a video that the browser can read");
  const image = new Image();
  image.src = URL.createObjectURL(file);
  try {
    await new Promise((resolve, reject) => {
      image.onload = resolve;
      image.onerror = () => reject(unreadable);
    });
    checkSize(image.naturalWidth, image.naturalHeight, scale);
    return await createImageBitmap(file).catch(() => Promise.reject(unreadable));
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** Viewers take a PNG's pixels for square, so a frame whose pixels have another `aspect` is stretched. */
export async function savePng(bitmap, aspect, name) {
  const size = shownSize(bitmap, aspect);
  const canvas = new OffscreenCanvas(...size);
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(bitmap, 0, 0, ...size);
  const href = URL.createObjectURL(await canvas.convertToBlob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // The download reads it after the click.
}
