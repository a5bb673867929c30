// Transparency, by the rules of picosr/pipeline/alpha.py: colour that cannot be seen must not reach colour
// that can.

// A pixel FAINT times fainter than one within NEAR pixels is hidden too: editors leave any colour there.
const FAINT = 32;
const NEAR = 4;

/** The largest value within `radius` pixels of each, as far as they lie in the picture. */
function largestNear(plane, width, radius) {
  const across = plane.slice();
  for (let start = 0; start < plane.length; start += width) {
    for (let step = 1; step <= radius; step++) {
      raise(across, plane, start, start + width, step);
    }
  }
  const out = across.slice();
  for (let step = 1; step <= radius; step++) raise(out, across, 0, plane.length, step * width);
  return out;
}

/** Raises each of `out` to the values that lie `step` before and after it in `plane`. */
function raise(out, plane, start, stop, step) {
  for (let i = start, j = start + step; j < stop; i++, j++) {
    if (plane[j] > out[i]) out[i] = plane[j];
    if (plane[i] > out[j]) out[j] = plane[i];
  }
}

export function alphaOf(rgba) {
  const alpha = new Uint8Array(rgba.length / 4);
  for (let i = 0; i < alpha.length; i++) alpha[i] = rgba[4 * i + 3];
  return alpha;
}

/**
 * What an estimate may see, as in picosr/pipeline/sample.py: the sample's tiles, made only of squares that are
 * wholly visible. It is null if there are none. `placesOf` gives a side's sampled rows or columns.
 */
export function visibleSample({ data, width, height }, placesOf) {
  const [rows, columns, tile] = [placesOf(height), placesOf(width), placesOf(1).length];
  const at = (y, x) => 4 * (rows[y] * width + columns[x]);
  const visibleIn = (top, left, high, wide) => {
    let count = 0;
    for (let y = top; y < top + high; y++) {
      for (let x = left; x < left + wide; x++) count += data[at(y, x) + 3] > 255 / FAINT;
    }
    return count;
  };
  const squaresOf = (side) => {
    const corners = (length) => Array.from({ length: length / side }, (_, i) => i * side);
    const all = corners(rows.length).flatMap((top) => corners(columns.length).map((left) => [top, left]));
    return all.filter(([top, left]) => visibleIn(top, left, side, side) === side * side);
  };

  // If whole tiles are too small a share of what is visible, quarters of tiles are mirrored out to that size.
  const share = Math.floor(visibleIn(0, 0, rows.length, columns.length) / 4);
  const side = squaresOf(tile).length * tile * tile > share ? tile : tile / 2;
  const squares = squaresOf(side);
  if (!squares.length) return null;
  const mirrored = (i) => side - 1 - Math.abs(((i % tile) % (2 * side - 2)) - side + 1);
  const [across, count] = [columns.length / tile, (rows.length * columns.length) / tile ** 2];
  const rgb = new Uint8Array(3 * rows.length * columns.length);
  for (let y = 0, to = 0; y < rows.length; y++) {
    for (let x = 0; x < columns.length; x++) {
      const place = Math.floor(y / tile) * across + Math.floor(x / tile);
      const [top, left] = squares[Math.floor(((2 * place + 1) * squares.length) / (2 * count))];
      for (let from = at(top + mirrored(y), left + mirrored(x)), c = 0; c < 3; c++)
        rgb[to++] = data[from + c];
    }
  }
  return { rgb, width: columns.length, height: rows.length };
}

/** Gives hidden pixels of `rgb` the colour of the nearest visible one, as far as a model's `reach`. */
export function fillHidden(rgb, alpha, width, reach) {
  const faint = largestNear(alpha, width, NEAR);
  const empty = new Uint8Array(alpha.length);
  for (let i = 0; i < alpha.length; i++) {
    faint[i] = faint[i] / FAINT;
    if (alpha[i] <= faint[i]) ((empty[i] = 1), (rgb[3 * i] = rgb[3 * i + 1] = rgb[3 * i + 2] = 0));
  }
  // The faint side of a hidden ring gives no colour.
  const [bordering, faintNear] = [largestNear(empty, width, 1), largestNear(faint, width, 1)];
  const filled = new Int32Array(alpha.length);
  let count = 0;
  for (let i = 0; i < alpha.length; i++) if (bordering[i] && alpha[i] > faintNear[i]) filled[count++] = i;

  // Of several donors, the first in this order wins, so a side neighbour goes before a corner.
  const ways = [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
    [1, 1],
    [-1, 1],
    [1, -1],
    [-1, -1],
  ];
  for (let round = 0, first = 0; round < reach + NEAR; round++) {
    const edge = filled.subarray(first, (first = count));
    for (const [dx, dy] of ways) {
      for (const donor of edge) {
        const x = (donor % width) + dx;
        const taker = donor + dy * width + dx;
        if (x < 0 || x >= width || !empty[taker]) continue;
        rgb.copyWithin(3 * taker, 3 * donor, 3 * donor + 3);
        empty[taker] = 0;
        filled[count++] = taker;
      }
    }
  }
}

/** Writes the `enlarged` alpha into `rgba`. Level areas stay exactly level, so clear and opaque stay so. */
export function putAlpha(rgba, enlarged, alpha, width, scale) {
  const highest = largestNear(alpha, width, 1);
  const clearest = largestNear(
    alpha.map((value) => 255 - value),
    width,
    1,
  );
  for (let at = 0, y = 0; at < enlarged.length; y++) {
    for (let i = Math.floor(y / scale) * width, stop = i + width; i < stop; i++) {
      const level = highest[i] + clearest[i] === 255;
      for (const end = at + scale; at < end; at++) rgba[4 * at + 3] = level ? alpha[i] : enlarged[at];
    }
  }
}
