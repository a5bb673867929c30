// Reads a photo's orientation from its EXIF, and corrects the EXIF for the result.

import { viewOf } from "./parts.js";

const [ORIENTATION, EXIF_FOLDER, THUMBNAIL, THUMBNAIL_LENGTH] = [0x112, 0x8769, 0x201, 0x202];
const [WIDTHS, HEIGHTS] = [
  [0x100, 0xa002],
  [0x101, 0xa003],
];
const [SHORT, LONG] = [3, 4];

/** The directory at `start`. Its tags each hold one number. A damaged directory throws a RangeError. */
function directory(exif, start) {
  const [view, isLittle] = [viewOf(exif), exif[0] === 0x49];
  start ??= view.getUint32(4, isLittle);
  const count = view.getUint16(start, isLittle);
  const places = Array.from({ length: count + 1 }, (_, index) => start + 2 + 12 * index);
  const link = places.pop();
  const placeOf = (tag) => places.find((at) => view.getUint16(at, isLittle) === tag);
  return {
    get(tag) {
      const at = placeOf(tag);
      if (!at) return 0;
      return view[view.getUint16(at + 2, isLittle) === SHORT ? "getUint16" : "getUint32"](at + 8, isLittle);
    },
    set(tag, type, value) {
      const at = placeOf(tag);
      if (!at) return;
      view.setUint16(at + 2, type, isLittle);
      view[type === SHORT ? "setUint16" : "setUint32"](at + 8, value, isLittle);
    },
    /** Ends the chain of directories here, and gives the place of the one that came next. */
    unlink() {
      const next = view.getUint32(link, isLittle);
      view.setUint32(link, 0);
      return next;
    },
  };
}

function unlessDamaged(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

/** What makes the picture upright: a turn clockwise in degrees, and then a flip from left to right. */
export function turnOf(exif) {
  const orientation = (exif && unlessDamaged(() => directory(exif).get(ORIENTATION))) || 1;
  const rotation = [0, 0, 0, 180, 180, 90, 90, 270, 270][orientation] ?? 0;
  return { rotation, flip: [2, 4, 5, 7].includes(orientation) };
}

/**
 * A copy for an upright picture of that size, with no thumbnail. Nothing moves, so makers' notes stay valid.
 */
export function exifFor(original, { width, height }) {
  const exif = original.slice();
  return unlessDamaged(() => {
    const main = directory(exif);
    main.set(ORIENTATION, SHORT, 1);
    for (const tags of [main, directory(exif, main.get(EXIF_FOLDER) || undefined)]) {
      WIDTHS.forEach((tag) => tags.set(tag, LONG, width));
      HEIGHTS.forEach((tag) => tags.set(tag, LONG, height));
    }
    unlessDamaged(() => {
      const next = main.unlink();
      const [start, length] = [THUMBNAIL, THUMBNAIL_LENGTH].map(
        (tag) => next && directory(exif, next).get(tag),
      );
      if (start) exif.fill(0, start, start + length);
    });
    return exif;
  });
}
