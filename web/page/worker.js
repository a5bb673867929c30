// The tasks that touch pixels. threads.js calls them by name, one at a time in each worker.

import { load } from "../src/picosr.js";
import { encodeAnimation } from "./animation.js";
import { drawn, imageData, pixelsOf, plain, thumbnailOf } from "./canvas.js";
import { Picture } from "./decode.js";
import { encode, encodingFor } from "./encode.js";
import { movable } from "./threads.js";
import { fromYuv, isPlainYuv, redoneAs601, toI420 } from "./yuv.js";

const MIN_BAND_PIXELS = 1 << 18;

const models = new Map();
let viewed = null; // The picture that this worker makes previews of.
let scene = null; // The scene of the video whose frames this worker follows.

async function modelFor({ model, scale }) {
  const key = `${model} ${scale}`;
  if (!models.has(key)) models.set(key, await load(model, scale));
  return models.get(key);
}

const scaled = ({ width, height }, scale) => ({ width: width * scale, height: height * scale });

function crop(pixels, { x, y, width, height }) {
  const data = new Uint8ClampedArray(4 * width * height);
  for (let row = 0; row < height; row++) {
    const start = 4 * ((y + row) * pixels.width + x);
    data.set(pixels.data.subarray(start, start + 4 * width), 4 * row * width);
  }
  return { data, width, height };
}

/** A region with the pixels around it that its result depends on, and its place among those. */
async function cutOut(model, pixels, options, region) {
  const around = await model.surroundings(pixels, { ...options, region });
  return {
    pixels: crop(pixels, around),
    region: { ...region, x: region.x - around.x, y: region.y - around.y },
  };
}

/**
 * The stored pixels of a VideoFrame or a bitmap, turned. `is601` overrules a frame that is marked as BT.709.
 */
async function uprightPixels(frame, turn, is601) {
  const { width, height } = frame.visibleRect ?? frame;
  const converted = frame.format && isPlainYuv(frame) && (await fromYuv(frame, is601));
  if (converted && !turn.rotation && !turn.flip) return plain(converted);
  const source = converted ? await createImageBitmap(converted) : frame;
  const pixels = pixelsOf(drawn(source, { width, height }, turn));
  source.close();
  return is601 && !converted ? redoneAs601(pixels) : pixels;
}

const TASKS = {
  /** Keeps a picture for `cutPatch`, and gives it as a bitmap. */
  async view({ file, facts }) {
    viewed = null;
    const picture = await Picture.open(file, facts);
    const { pixels, canvas } = await picture.first();
    viewed = { picture, pixels };
    return picture.shown(canvas);
  },

  /** Inspects the viewed picture, and cuts a region out of it for `preview`. */
  async cutPatch({ settings, output, region }) {
    const [{ picture, pixels }, model] = [viewed, await modelFor(settings)];
    const options = { ...settings.options, ...picture.header };
    const encoding = { ...encodingFor(picture, output, scaled(region, settings.scale)), exif: null };
    options.found = await (picture.frames > 1 && encoding.format !== "jpeg"
      ? model.scene({ ...options, animation: true }).follow(pixels)
      : model.inspect(pixels, options));
    return { ...(await cutOut(model, pixels, options, region)), settings, options, encoding };
  },

  /** A region's result, as it will look once it is saved. */
  async preview({ pixels, settings, options, region, encoding }) {
    const result = await (await modelFor(settings)).upscale(pixels, { ...options, region });
    const isExact = !encoding.icc && ["png", "gif"].includes(encoding.format);
    const bitmap = await createImageBitmap(isExact ? result : await encode([result], encoding));
    return { bitmap, found: options.found };
  },

  /** Decodes and inspects a picture, and cuts it into at most `count` bands for `enlarge`. */
  async cut({ file, facts, settings, output, count }) {
    const [picture, model] = [await Picture.open(file, facts), await modelFor(settings)];
    const { pixels, canvas } = await picture.first();
    const [{ width, height }, size] = [pixels, scaled(pixels, settings.scale)];
    const encoding = encodingFor(picture, output, size);
    const options = { ...settings.options, ...picture.header };
    options.found = await model.inspect(pixels, options);
    const [bands, rows] = [[], Math.ceil(Math.max(height / count, MIN_BAND_PIXELS / width))];
    for (let y = 0; y < height; y += rows) {
      bands.push(
        await cutOut(model, pixels, options, { x: 0, y, width, height: Math.min(rows, height - y) }),
      );
    }
    const warnings = [...picture.warnings, ...encoding.warnings];
    return { bands, options, encoding, size, warnings, thumbnail: thumbnailOf(canvas) };
  },

  /** Gives the result as `form`: "pixels", "bitmap" or "i420". */
  async enlarge({ pixels, settings, options, region, form }, onProgress) {
    const result = await (await modelFor(settings)).upscale(pixels, { ...options, region, onProgress });
    return { pixels: plain, bitmap: createImageBitmap, i420: toI420 }[form].call(self, result);
  },

  encode: ({ bands, encoding }) => encode(bands, encoding),

  /** The whole job for an animation, whose frames have to be followed in order. */
  async animate({ file, facts, settings, output }, onProgress) {
    const [picture, model] = [await Picture.open(file, facts), await modelFor(settings)];
    const { pixels, canvas } = await picture.first();
    const size = scaled(pixels, settings.scale);
    const [encoding, options] = [
      encodingFor(picture, output, size),
      { ...settings.options, ...picture.header },
    ];
    let [following, found, done] = [model.scene({ ...options, animation: true }), null, 0];
    async function* frames() {
      for await (const frame of picture.eachFrame()) {
        options.found = await following.follow(frame.pixels);
        found ??= options.found;
        yield { ...frame, pixels: await model.upscale(frame.pixels, options) };
        onProgress(++done / picture.frames);
      }
    }
    const blob = await encodeAnimation(frames(), picture.plays, size, encoding);
    const warnings = [...picture.warnings, ...encoding.warnings];
    return { blob, format: encoding.format, found, size, warnings, thumbnail: thumbnailOf(canvas) };
  },

  /** Takes a video's next frame, and gives its upright pixels with steady options for `enlarge`. */
  async follow({ frame, turn = { rotation: 0 }, is601, settings, isShown }) {
    const pixels = await uprightPixels(frame, turn, is601).finally(() => frame.close());
    const key = JSON.stringify(settings); // Other settings begin a new scene.
    if (scene?.key !== key) scene = { key, following: (await modelFor(settings)).scene(settings.options) };
    const options = { ...settings.options, found: await scene.following.follow(pixels) };
    return { pixels, options, original: isShown ? await createImageBitmap(imageData(pixels)) : null };
  },

  /** The clipboard takes only PNG. */
  async toPng({ blob }) {
    const bitmap = await createImageBitmap(blob);
    return drawn(bitmap, bitmap, { rotation: 0 }).canvas.convertToBlob();
  },
};

onmessage = async ({ data: { task, input, reports } }) => {
  let told = 0;
  function onProgress(progress) {
    if (reports && progress >= told + 0.01) postMessage({ progress: (told = progress) });
  }
  try {
    const result = await TASKS[task](input, onProgress);
    postMessage({ result }, movable(result));
  } catch ({ name, message }) {
    postMessage({ error: { name, message } });
  }
};
