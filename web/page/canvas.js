// Between the browser's pictures and plain pixels, which are { data, width, height } with data as RGBA.

const THUMBNAIL_SIDE = 96;

export const plain = ({ data, width, height }) => ({ data, width, height });
export const imageData = ({ data, width, height }) => new ImageData(data, width, height);

export function turnedSize({ width, height }, { rotation }) {
  return rotation % 180 ? { width: height, height: width } : { width, height };
}

/** A canvas's context with `source` on it, drawn at `size`, then turned clockwise, and then flipped. */
export function drawn(source, size, turn, options) {
  const { width, height } = turnedSize(size, turn);
  const context = new OffscreenCanvas(width, height).getContext("2d", {
    willReadFrequently: true,
    ...options,
  });
  // Whole numbers keep the turn exact, which sines would not.
  const [cos, sin] = { 0: [1, 0], 90: [0, 1], 180: [-1, 0], 270: [0, -1] }[turn.rotation];
  const mirror = turn.flip ? -1 : 1;
  context.setTransform(mirror * cos, sin, -mirror * sin, cos, width / 2, height / 2);
  context.drawImage(source, -size.width / 2, -size.height / 2, size.width, size.height);
  return context;
}

export function pixelsOf(context) {
  return plain(context.getImageData(0, 0, context.canvas.width, context.canvas.height));
}

export function hasAlpha({ data }) {
  for (let at = 3; at < data.length; at += 4) if (data[at] < 255) return true;
  return false;
}

/** The middle square of a picture, small. */
export function thumbnailOf(source) {
  const side = Math.min(source.width, source.height);
  const context = new OffscreenCanvas(THUMBNAIL_SIDE, THUMBNAIL_SIDE).getContext("2d");
  const square = [(source.width - side) / 2, (source.height - side) / 2, side, side];
  context.imageSmoothingQuality = "medium";
  context.drawImage(source, ...square, 0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
  return context.canvas.transferToImageBitmap();
}

/** `aspect` is a pixel's width over its height. One side grows, so that no pixel is lost. */
export function shownSize({ width, height }, aspect) {
  return { width: Math.round(width * Math.max(1, aspect)), height: Math.round(height / Math.min(1, aspect)) };
}
