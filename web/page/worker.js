// Enlarges one ImageBitmap at a time, and sends it back with its result.

import { load } from "../src/picosr.js";

const models = new Map();
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  Object.assign(context.canvas, { width, height }); // This also clears it.
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, width, height);
}

onmessage = async ({ data: { original, settings, reports } }) => {
  try {
    const key = `${settings.model} ${settings.scale}`;
    if (!models.has(key)) models.set(key, await load(settings.model, settings.scale));
    const pixels = pixelsOf(original);
    const began = performance.now();
    const large = await models.get(key).upscale(pixels, {
      source: settings.source,
      onProgress: reports ? (progress) => postMessage({ progress }) : undefined,
    });
    const milliseconds = performance.now() - began;
    const result = await createImageBitmap(large);
    postMessage({ original, result, milliseconds }, [original, result]);
  } catch (error) {
    postMessage({ error: error.message });
  }
};
