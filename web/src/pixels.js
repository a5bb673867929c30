// Making results, and finding the part of a picture that a region's result depends on.

const GRID = 16; // A model gives the same pixels for a part that is cut at multiples of this.

/** ImageData where the host has it, so that a canvas takes the result as it is. */
export function newImage(width, height, colorSpace) {
  const data = new Uint8ClampedArray(4 * width * height);
  // Firefox refuses a colour space that comes with no data.
  return globalThis.ImageData ? new ImageData(data, width, height, { colorSpace }) : { data, width, height };
}

/** Fills `out` with each pixel of `region`, `scale` times each way. */
export function repeatPixels(image, region, scale, out) {
  const row = new Uint32Array(region.width);
  const words = new Uint32Array(out.data.buffer);
  for (let y = 0, to = 0; y < region.height; y++) {
    const from = 4 * ((region.y + y) * image.width + region.x);
    new Uint8Array(row.buffer).set(image.data.subarray(from, from + row.byteLength));
    for (let x = 0; x < row.length; x++) for (let i = 0; i < scale; i++) words[to++] = row[x];
    for (let i = 1; i < scale; i++, to += out.width) words.copyWithin(to, to - out.width, to);
  }
}

/** Whether all the pixels of an image are opaque, or all those of a part of it. */
export function isOpaque(image, { x = 0, y = 0, width, height } = image) {
  const pixels = new DataView(image.data.buffer, image.data.byteOffset, image.data.length);
  const word = (at) => pixels.getInt32(at, true);
  let common = -1;
  for (let row = y; row < y + height && common >> 24 === -1; row++) {
    let at = 4 * (row * image.width + x);
    const end = at + 4 * width;
    for (; at + 16 <= end; at += 16) common &= word(at) & word(at + 4) & word(at + 8) & word(at + 12);
    for (; at < end; at += 4) common &= word(at);
  }
  return common >> 24 === -1;
}

function widened(image, region, reach) {
  const before = (start) => Math.max(0, Math.floor((start - reach) / GRID) * GRID);
  const after = (stop, side) => Math.min(side, Math.ceil((stop + reach) / GRID) * GRID);
  const [x, y] = [before(region.x), before(region.y)];
  const [right, bottom] = [
    after(region.x + region.width, image.width),
    after(region.y + region.height, image.height),
  ];
  return { x, y, width: right - x, height: bottom - y };
}

/** The part of `image` that a model with that `border` reads for `region`, and whether it is opaque. */
export function partAround(image, region, border) {
  const near = widened(image, region, border);
  // picosr.h gives the reach with alpha, at picosr_border.
  return isOpaque(image, near) ? { ...near, opaque: true } : widened(image, region, 2 * border + 9);
}
