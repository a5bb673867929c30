// Converts a saved video's frames between YUV and RGB. A browser's own conversions are made for the screen:
// they may shift a colour by ten levels, repeat chroma instead of interpolating it, and write BT.601 at any
// size. As in H.264 and HEVC, a chroma sample lies on an even column, and between two rows.

export const BT709 = { primaries: "bt709", transfer: "bt709", matrix: "bt709", fullRange: false };

// The weights of red and of blue in luma.
const WEIGHTS = { bt709: [0.2126, 0.0722], bt470bg: [0.299, 0.114], smpte170m: [0.299, 0.114] };

// How many times each format's chroma is halved, across and down.
const HALVINGS = { I420: [1, 1], NV12: [1, 1], I422: [1, 0], I444: [0, 0] };

/** Whether `fromYuv` takes a VideoFrame. Deep, wide-gamut and transparent frames are left to the browser. */
export function isPlainYuv({ format, colorSpace: { matrix, primaries } }) {
  return format in HALVINGS && matrix in WEIGHTS && (primaries ?? "bt709") in WEIGHTS;
}

export async function fromYuv(frame, is601) {
  const [{ width, height }, { matrix, fullRange }] = [frame.visibleRect, frame.colorSpace];
  const [planes, data] = [new Uint8Array(frame.allocationSize()), new Uint8ClampedArray(4 * width * height)];
  const [luma, u, v = { offset: u.offset + 1, stride: u.stride }] = await frame.copyTo(planes);
  const [step, [across, down]] = [frame.format === "NV12" ? 2 : 1, HALVINGS[frame.format]];
  const [columns, rows] = [(width + across) >> across, (height + down) >> down];
  const [black, lumaGain, chromaGain] = fullRange ? [0, 1, 1] : [16, 255 / 219, 255 / 224];
  const [red, blue] = WEIGHTS[is601 ? "smpte170m" : matrix];
  const [cbs, crs] = [new Float32Array(columns + 1), new Float32Array(columns + 1)];

  /** Fills `row` with what a plane adds to luma at row `y`, for the colour whose weight that is. */
  function interpolate(row, { offset, stride }, y, weight) {
    const other = Math.min(rows - 1, Math.max(0, (y >> down) + (y & 1 ? down : -down)));
    const [near, far, gain] = [
      offset + (y >> down) * stride,
      offset + other * stride,
      2 * (1 - weight) * chromaGain,
    ];
    for (let x = 0; x < columns; x++) {
      row[x] = gain * (0.75 * planes[near + step * x] + 0.25 * planes[far + step * x] - 128);
    }
    row[columns] = row[columns - 1];
  }

  for (let y = 0, at = 0; y < height; y++) {
    interpolate(cbs, u, y, blue);
    interpolate(crs, v, y, red);
    for (let x = 0, from = luma.offset + y * luma.stride; x < width; x++, at += 4) {
      const grey = lumaGain * (planes[from + x] - black);
      const cb = (cbs[x >> across] + cbs[(x + across) >> across]) / 2;
      const cr = (crs[x >> across] + crs[(x + across) >> across]) / 2;
      data[at] = grey + cr;
      data[at + 1] = grey - (red * cr + blue * cb) / (1 - red - blue);
      data[at + 2] = grey + cb;
      data[at + 3] = 255;
    }
  }
  return new ImageData(data, width, height);
}

/** Corrects RGBA that a browser made by BT.709 from samples of BT.601. Firefox gives frames only as RGB. */
export function redoneAs601(pixels) {
  const [{ data }, [red709, blue709], [red, blue]] = [pixels, WEIGHTS.bt709, WEIGHTS.smpte170m];
  for (let at = 0; at < data.length; at += 4) {
    const grey = red709 * data[at] + (1 - red709 - blue709) * data[at + 1] + blue709 * data[at + 2];
    const cr = ((data[at] - grey) * (1 - red)) / (1 - red709);
    const cb = ((data[at + 2] - grey) * (1 - blue)) / (1 - blue709);
    data[at] = grey + cr;
    data[at + 1] = grey - (red * cr + blue * cb) / (1 - red - blue);
    data[at + 2] = grey + cb;
  }
  return pixels;
}

/** RGBA as the three planes of I420, by BT.709 in limited range. The weights are in 65536ths. */
export function toI420({ data, width, height }) {
  const count = ((width + 1) >> 1) * ((height + 1) >> 1);
  const planes = new Uint8Array(width * height + 2 * count);
  for (let at = 0, from = 0; from < data.length; at++, from += 4) {
    planes[at] = 16 + ((11966 * data[from] + 40254 * data[from + 1] + 4064 * data[from + 2] + 32768) >> 16);
  }
  for (let y = 0, at = width * height; y < height; y += 2) {
    const below = y + 1 < height ? 4 * width : 0;
    for (let x = 0; x < width; x += 2, at++) {
      const from = 4 * (y * width + x);
      const left = x ? -4 : 0;
      const right = x + 1 < width ? 4 : 0;
      const red = around(data, from, left, right, below);
      const green = around(data, from + 1, left, right, below);
      const blue = around(data, from + 2, left, right, below);
      planes[at] = 128 + ((-6596 * red - 22188 * green + 28784 * blue + (1 << 18)) >> 19);
      planes[at + count] = 128 + ((28784 * red - 26145 * green - 2639 * blue + (1 << 18)) >> 19);
    }
  }
  return { data: planes, width, height };
}

/** Eight times the mean of two rows, with weights of 1, 2 and 1 along each. */
function around(data, at, left, right, below) {
  const upper = data[at + left] + 2 * data[at] + data[at + right];
  return upper + data[at + below + left] + 2 * data[at + below] + data[at + below + right];
}
