// Checking what callers give, so that each mistake is named.

export const MAX_SIDE = 1 << 16;
export const MAX_PIXELS = 1 << 28; // A result of this size is 1 GiB, which every host can allocate.

const isWhole = (value, least, most) => Number.isInteger(value) && value >= least && value <= most;

/** The bytes of an ArrayBuffer or of a view, or else null. */
export function bytesOf(given) {
  if (given instanceof ArrayBuffer) return new Uint8Array(given);
  return ArrayBuffer.isView(given) ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength) : null;
}

/** Gives the part of `image` that is to be run: `region`, or else all of it. A scale of 0 makes no result. */
export function checkedRegion(image, scale, region) {
  const { data, width, height } = image ?? {};
  if (!ArrayBuffer.isView(data) || !/^Uint8(Clamped)?Array$/.test(data[Symbol.toStringTag])) {
    throw new TypeError("expected ImageData, or { data, width, height } with data as bytes of RGBA");
  }
  if (![width, height].every((side) => isWhole(side, 1, Infinity))) {
    throw new RangeError(`width and height must be whole numbers of at least 1, not ${width} and ${height}`);
  }
  const part = region ?? { x: 0, y: 0, width, height };
  const fits = (start, length, side) => isWhole(start, 0, side) && isWhole(length, 1, side - start);
  if (!fits(part.x, part.width, width) || !fits(part.y, part.height, height)) {
    throw new RangeError(
      `a region must be whole pixels within ${width}x${height}, not ${JSON.stringify(part)}`,
    );
  }
  if (Math.max(width, height) > MAX_SIDE || part.width * part.height * scale ** 2 > MAX_PIXELS) {
    const limits = `${MAX_SIDE} pixels a side, and a result of ${MAX_PIXELS} pixels`;
    throw new RangeError(
      `${width}x${height} is too large${scale ? ` at x${scale}` : ""}; the limits are ${limits}`,
    );
  }
  if (data.length !== 4 * width * height) {
    throw new RangeError(
      `${width}x${height} RGBA is ${4 * width * height} bytes, but data has ${data.length}`,
    );
  }
  return part;
}

export function checkTraits(traits, count) {
  if (traits === null) return;
  if (!Array.isArray(traits) || traits.length !== count || !traits.every((trait) => isWhole(trait, 0, 255))) {
    throw new RangeError(
      `found.traits must be null or ${count} whole numbers from 0 to 255, as inspect() gives`,
    );
  }
}

/** The settings with their defaults, and what they ask for. Python's `Request` has the same three flags. */
export function checkedRequest(settings, sources, adapts) {
  const { source = "auto", strength = 1, jpegQuality = 0, grey = false } = settings;
  const { denoise = null, deblur = null, deblock = null } = settings;
  const given = Object.entries({ denoise, deblur, deblock }).filter(([, amount]) => amount !== null);
  if (!sources.includes(source)) {
    throw new RangeError(`unknown source '${source}'; choose from ${sources.join(", ")}`);
  }
  for (const [name, amount] of [["strength", strength], ...given]) {
    if (!(typeof amount === "number" && amount >= 0 && amount <= 1)) {
      throw new RangeError(`${name} must be a number from 0 to 1, not ${amount}`);
    }
  }
  if (!isWhole(jpegQuality, 0, 100)) {
    throw new RangeError(`jpegQuality must be a whole number from 0 to 100, not ${jpegQuality}`);
  }
  const raised = given.find(([, amount]) => amount > 0)?.[0];
  const pinned = source === "auto" || source === "pristine" ? raised : source;
  if (pinned && !adapts) {
    throw new RangeError(`this model does not adapt to a source, so '${pinned}' would have no effect`);
  }
  const measures = source !== "pristine" && strength > 0;
  const undoes = measures || (strength > 0 && Boolean(raised));
  const amounts = [denoise, deblur, deblock];
  return { source, strength, jpegQuality, grey, amounts, given, pinned, measures, undoes };
}
