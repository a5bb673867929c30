// Hands results to the user: as a download, all together as a ZIP, or on the clipboard.

import { downloadZip } from "../vendor/client-zip.js";
import { notify } from "./dom.js";
import { resultName } from "./formats.js";
import { Problem } from "./problems.js";
import { onPool } from "./threads.js";
import { counted } from "./words.js";

// A download reads its Blob after the click, perhaps once the user has chosen a place.
const KEPT_MS = 600_000;

function download(blob, path) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/**
 * Paths that every system can unpack. Many disks ignore case, so names that differ only in that get a number
 * too.
 */
function distinct(paths) {
  const taken = new Set();
  return paths.map((path) => {
    const safe = path.normalize().replace(/[\\:*?"<>|\0-\x1f]|^\/|(?<![^/])\.(?=\.?\/)/g, "_");
    let name = safe;
    for (let number = 2; taken.has(name.toLowerCase()); number++)
      name = safe.replace(/\.\w+$/, ` (${number})$&`);
    taken.add(name.toLowerCase());
    return name;
  });
}

/**
 * The result that is on the screen, once it is finished. After Cancel or a failure that is the earlier one.
 */
async function resultOf(item, signal) {
  if (item.result && !item.isVideo && !item.isPending) return item.result;
  await item.queue.finish([item]);
  return item.state === "done" && !signal.aborted ? item.result : null;
}

// Each of these gives whether it handed anything over. Cancel aborts the `signal`.

export async function saveOne(item, signal) {
  const result = await resultOf(item, signal);
  if (result) download(result.blob, result.name);
  return result && (result.isSaved = true);
}

export async function saveAll(queue, signal) {
  const asked = queue.items;
  await queue.finish(asked);
  const items = asked.filter((item) => queue.items.includes(item));
  const results = items.filter(({ state }) => state === "done").map(({ result }) => result);
  if (signal.aborted || !results.length) return false;
  const names = distinct(results.map(({ name }) => name));
  download(
    await downloadZip(results.map(({ blob }, at) => ({ name: names[at], input: blob }))).blob(),
    "picosr.zip",
  );
  for (const result of results) result.isSaved = true;
  const failed = items.length - results.length;
  const leftOut = failed ? `, without the ${failed} that failed` : "";
  notify(`Saved ${counted(results.length, "file")} in picosr.zip${leftOut}.`);
  return true;
}

export async function saveFrame(film, path, { format, quality }) {
  const { result, aspect, scale } = await film.enlarge("pixels");
  const encoding = { format: format === "same" ? "png" : format, quality, aspect, hasAlpha: false };
  download(await onPool("encode", { bands: [result], encoding }), resultName(path, scale, encoding.format));
  return true;
}

/** The clipboard must be asked during the click, so it is given the promise of the picture. */
export async function copy(item, signal) {
  const making = resultOf(item, signal).then((result) => {
    if (!result) throw new DOMException("", "AbortError");
    return result.format === "png" && item.facts.frames === 1
      ? result.blob
      : onPool("toPng", { blob: result.blob });
  });
  try {
    await Promise.all([making, navigator.clipboard.write([new ClipboardItem({ "image/png": making })])]);
  } catch {
    if (signal.aborted || item.state === "failed") return false;
    throw new Problem("The browser did not let the page copy. Press Copy again, or use Save.");
  }
  item.result.isSaved = true;
  notify("Copied to the clipboard.");
  return true;
}
