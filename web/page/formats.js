// The formats that results are saved in, and the results' names.

export const FORMATS = {
  png: { label: "PNG", suffix: "png" },
  jpeg: { label: "JPEG", suffix: "jpg", hasQuality: true },
  webp: { label: "WebP", suffix: "webp", hasQuality: true },
  gif: { label: "GIF", suffix: "gif" },
  mp4: { label: "MP4", suffix: "mp4" },
  mov: { label: "MOV", suffix: "mov" },
  webm: { label: "WebM", suffix: "webm" },
  mkv: { label: "MKV", suffix: "mkv" },
};

/** A browser that is asked for a format that it cannot write gives a PNG. */
export async function writesWebp() {
  const { canvas } = new OffscreenCanvas(1, 1).getContext("2d");
  return (await canvas.convertToBlob({ type: "image/webp" })).type === "image/webp";
}

/** The format for a picture: the chosen one, or its own, or else one that loses nothing that it has. */
export function pictureFormat({ kind, frames, hasAlpha }, { format, canWebp }) {
  if (format !== "same") return format;
  if (kind === "png" || kind === "jpeg" || (kind === "webp" && canWebp) || (kind === "gif" && frames > 1))
    return kind;
  const isPhoto = kind === "avif" || kind === "heic" || kind === "jxl";
  return isPhoto && frames === 1 && !hasAlpha ? "jpeg" : "png";
}

/** The quality that a picture is saved at, or null if nothing is lost. A lossless WebP stays so. */
export function qualityOf(facts, output) {
  const staysLossless = output.format === "same" && facts.isLossless;
  return FORMATS[pictureFormat(facts, output)]?.hasQuality && !staysLossless ? output.quality : null;
}

/** The command's name for a result, such as `cat_x2.png`. `path` may have folders. */
export function resultName(path, scale, format) {
  const stem = path.replace(/(?<=[^/])\.[^./]*$/, "");
  return `${stem}_${scale === 1 ? "restored" : `x${scale}`}.${FORMATS[format].suffix}`;
}
