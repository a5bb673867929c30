// Models, sources and numbers in plain words.

/** Each model's name on the page, and when to use it. A model that is not here is offered by its own name. */
export const MODELS = {
  auto: ["Automatic", "Chooses a model for each picture."],
  balanced: ["Balanced", "For most photos and filmed video, noisy ones too."],
  best: ["Best", "Sharper and cleaner than Balanced, and slower."],
  fast: ["Fast", "For video that does not play smoothly with Balanced."],
  photo: ["Old photo", "Redraws a soft, grainy or often-saved photo."],
  clean: ["Compressed photo", "Balanced, set to repair compression."],
  drawing: ["Drawing", "Redraws cartoons, comics, logos, screenshots and text."],
  "drawing-fast": ["Drawing, fast", "Redraws cartoons quickly enough for video."],
  "pixel-art": ["Pixel art, smooth", "Smooths a sprite's diagonals, with no new colours."],
  nearest: ["Pixel art, square", "Keeps each pixel a sharp square."],
  tiny: ["Tiny", "The quickest and plainest, for slow devices."],
};

export const SOURCES = {
  auto: ["Whatever is found", "Measures noise, blur and compression, and undoes them."],
  pristine: ["Nothing", "Takes the picture to be flawless, but for any amount that you set."],
  compressed: ["Compression", "For the blocks and blotches of JPEG and web video."],
  noisy: ["Noise", "For the speckles of dim light, and film grain."],
  soft: ["Blur", "For a soft lens or scan. It sharpens more boldly."],
  sharp: ["Harsh edges", "Calms jagged edges, and the halos of too much sharpening."],
};

export const modelName = (model) => MODELS[model]?.[0] ?? model;
export const sizeText = ({ width, height }) => `${width}×${height}`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const verb = (scale) => (scale === 1 ? "Restoring" : "Enlarging");

export function bytesText(bytes) {
  if (bytes < 999_500) return `${Math.ceil(bytes / 1e3)}\u00a0kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)}\u00a0MB` : `${(bytes / 1e9).toFixed(2)}\u00a0GB`;
}

/** Seconds as 0:05 or 1:02:05, with as many digits as `longest` has, so that the text keeps its width. */
export function timeText(seconds, longest = seconds) {
  const digits = longest < 600 ? 4 : longest < 3600 ? 5 : longest < 36_000 ? 7 : 8;
  return new Date(1000 * seconds).toISOString().slice(19 - digits, 19);
}

/** The engine's summary, without the terms of its trade. The sliders show the amounts that were set. */
function plainly(summary) {
  return summary
    .replace(/ \(as set.*/, "")
    .replace(/noise of sigma (\d+)/, (_, sigma) =>
      sigma < 6 ? "light noise" : sigma < 16 ? "noise" : "heavy noise",
    )
    .replace(/JPEG near quality (\d+)/, "JPEG compression (quality about $1)")
    .replace("aliasing", "jagged edges")
    .replace("a clean source", "no flaws")
    .replace(/, (?=[^,]*$)/, " and ");
}

/** What was chosen and found, as sentences. */
export function foundText(found, { model }) {
  const chosen = model === "auto" && found?.model ? `Chose ${modelName(found.model)}. ` : "";
  if (!found?.summary) return chosen;
  return `${chosen}${found.summary.includes("(as set") ? "Set to repair" : "Found"} ${plainly(found.summary)}.`;
}
