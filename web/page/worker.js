// Takes one ImageBitmap at a time, and sends it back with its result. The worker that follows a video's
// scenes sends it back with its pixels and traits instead, for another worker to enlarge.

import { load } from "../src/picosr.js";

const models = new Map();
let scene = null;
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  Object.assign(context.canvas, { width, height }); // Setting the size also clears the canvas.
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, width, height);
}

onmessage = async ({ data: { original, settings, follows, frame, reports } }) => {
  try {
    const key = `${settings.model} ${settings.scale}`;
    if (!models.has(key)) models.set(key, await load(settings.model, settings.scale));
    const [model, { source }, pixels] = [models.get(key), settings, frame?.pixels ?? pixelsOf(original)];
    if (follows) {
      const name = `${key} ${source}`; // Other settings begin a new scene.
      if (scene?.name !== name) scene = { name, ...model.scene({ source }) };
      const found = await scene.follow(pixels);
      return postMessage({ original, frame: { pixels, found } }, [original, pixels.data.buffer]);
    }
    const began = performance.now();
    const large = await model.upscale(pixels, {
      source,
      found: frame?.found,
      onProgress: reports ? (progress) => postMessage({ progress }) : undefined,
    });
    const milliseconds = performance.now() - began;
    const result = await createImageBitmap(large);
    postMessage({ original, result, milliseconds }, [original, result]);
  } catch (error) {
    postMessage({ error: error.message });
  }
};
