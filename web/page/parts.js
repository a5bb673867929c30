// A JPEG, a PNG or a WebP as a list of its segments or chunks. Each part is { name, data, bytes }, where
// `bytes` also has the part's own header. A JPEG's parts are named by their markers.

export const SCAN = 0xda;

export const text = (bytes) => new TextDecoder("latin1").decode(bytes);
export const ascii = (string) => Uint8Array.from(string, (letter) => letter.charCodeAt(0));
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A number as `size` bytes, the lowest first or the highest first. */
export const little = (value, size) => Array.from({ length: size }, (_, at) => (value / 256 ** at) & 255);
export const big = (value, size) => little(value, size).reverse();

export function concat(pieces) {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
  return whole;
}

const CRC = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});
const crc = (bytes) => ~bytes.reduce((sum, byte) => CRC[(sum ^ byte) & 255] ^ (sum >>> 8), -1) >>> 0;

// `next` reads the part that `rest` begins with, and gives its name, where its data begins and ends, and its
// length.
const LAYOUTS = {
  jpeg: {
    first: 2,
    start: () => [0xff, 0xd8],
    next(rest) {
      const [name, end] = [rest[1], 2 + viewOf(rest).getUint16(2)];
      if (rest[0] !== 0xff || name === 0xff) return [null, 1, 1, 1]; // Padding may lie between segments.
      return name === SCAN ? [name, 4, rest.length, rest.length] : [name, 4, end, end];
    },
    wrap: (name, data) => [[0xff, name], big(data.length + 2, 2), data],
  },
  png: {
    first: 8,
    start: () => ascii("\x89PNG\r\n\x1a\n"),
    next(rest) {
      const end = 8 + viewOf(rest).getUint32(0);
      return [text(rest.subarray(4, 8)), 8, end, end + 4];
    },
    wrap: (name, data) => [big(data.length, 4), ascii(name), data, big(crc(concat([ascii(name), data])), 4)],
  },
  webp: {
    first: 12,
    start: (size) => concat([ascii("RIFF"), little(size + 4, 4), ascii("WEBP")]),
    next(rest) {
      const end = 8 + viewOf(rest).getUint32(4, true);
      return [text(rest.subarray(0, 4)), 8, end, end + (end % 2)];
    },
    wrap: (name, data) => [ascii(name), little(data.length, 4), data, Array(data.length % 2).fill(0)],
  },
};

export const hasParts = (kind) => kind in LAYOUTS;

/**
 * A JPEG's last part is its first scan with all that follows it. A file that is cut off gives what it has.
 */
export function split(kind, file) {
  const parts = [];
  for (let rest = file.subarray(LAYOUTS[kind].first); rest.length >= 8;) {
    const [name, start, end, length] = LAYOUTS[kind].next(rest);
    if (name) parts.push({ name, data: rest.subarray(start, end), bytes: rest.subarray(0, length) });
    rest = rest.subarray(length);
  }
  return parts;
}

export function newPart(kind, name, ...pieces) {
  const data = concat(pieces);
  return { name, data, bytes: concat(LAYOUTS[kind].wrap(name, data)) };
}

export function join(kind, parts) {
  const size = parts.reduce((sum, part) => sum + part.bytes.length, 0);
  // Firefox cannot decode a JPEG whose Blob is made of several pieces.
  return new Blob([concat([LAYOUTS[kind].start(size), ...parts.map((part) => part.bytes)])], {
    type: `image/${kind}`,
  });
}

export const dataOf = (parts, name) => parts.find((part) => part.name === name)?.data;

/** The chunk that begins a WebP which has more than pixels. Its flags say what else there is. */
export function webpHeader(flags, { width, height }) {
  return newPart("webp", "VP8X", little(flags, 4), little(width - 1, 3), little(height - 1, 3));
}
