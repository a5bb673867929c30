// Reading and saving pictures, within what a browser's canvas can hold.

const MAX_FILE_BYTES = 256e6;
const MAX_SIDE = 16384;
const MAX_MEGAPIXELS = 120;

export function checkSize(width, height, scale) {
  if (Math.max(width, height) * scale > MAX_SIDE || width * height * scale ** 2 > MAX_MEGAPIXELS * 1e6) {
    throw new Error(
      `${width}×${height} is too large at ×${scale}. A result here has at most ${MAX_SIDE} pixels a side and ` +
        `${MAX_MEGAPIXELS} megapixels. Lower the scale, or use the picosr command`,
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

export async function savePng(bitmap, name) {
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  const href = URL.createObjectURL(await canvas.convertToBlob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // The download reads it after the click.
}
