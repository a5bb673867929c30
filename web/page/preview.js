// Keeps the viewer in step with one picture. Until its result is ready, the part in view is worked out first.
// The result is then decoded from the file that Save gives.

import { setText, ui } from "./dom.js";
import { POOL_SIZE, Thread } from "./threads.js";

const PATCH_PIXELS = 200_000; // The slowest model makes this many in about a quarter of a second.
const MOST_PATCHES = 9;

// One thread holds the picture, and others make its patches. The pool's may be busy with whole results.
const holder = new Thread();
const makers = Array.from({ length: Math.min(4, POOL_SIZE) }, () => new Thread());

/**
 * A region as strips, from the middle outwards. A denoiser reads hundreds of pixels to either side, which
 * costs a wide patch least. Of a region that is too large to show its detail, only the middle is given.
 */
function patchesOf({ x, y, width, height }) {
  const count = Math.min(height, Math.ceil((width * height) / PATCH_PIXELS));
  if (count > MOST_PATCHES) {
    const [across, down] = [width, height].map((side) => Math.floor((side * (1 - count ** -0.5)) / 2));
    return [{ x: x + across, y: y + down, width: width - 2 * across, height: height - 2 * down }];
  }
  const top = (strip) => y + Math.floor((strip * height) / count);
  return [...Array(count).keys()]
    .sort((a, b) => Math.abs(2 * a + 1 - count) - Math.abs(2 * b + 1 - count))
    .map((strip) => ({ x, y: top(strip), width, height: top(strip + 1) - top(strip) }));
}

export class Preview {
  size = null;
  found = null;
  #isOpening = false;
  #isPatching = false;
  #patched = ""; // The choices and the region of the last patches.
  #patchedKey = "";
  #decoding = null;
  #decoded = null;

  /** `signal` ends it for good. */
  constructor(item, viewer, signal, onChange) {
    Object.assign(this, { item, viewer, signal, onChange });
  }

  /** Call this whenever the picture's state or the view may have changed. */
  update() {
    const { item, viewer } = this;
    if (!this.size) return void this.#open();
    if (item.result !== this.#decoding) this.#decode(item.result);
    const isCurrent = item.state === "done" && this.#decoded === item.result;
    const wantsPatches =
      item.isPending || (item.state === "done" ? !isCurrent : item.state === "stopped" && !item.result);
    if (wantsPatches) this.#patch();
    else {
      [this.#patched, this.found] = ["", item.result?.found ?? this.found];
      const scale = this.#decoded?.settings.scale ?? 1;
      if (viewer.patches.length || viewer.scale !== scale) viewer.show({ patches: [], scale });
    }
    setText(ui.resultName, isCurrent ? "Result" : wantsPatches ? "Preview" : "Earlier result");
  }

  // The queue meets the same errors as these steps, and reports them.
  async #open() {
    const { item, viewer, signal } = this;
    if (this.#isOpening) return;
    this.#isOpening = true;
    const original = await holder
      .call("view", { file: item.file, facts: item.facts }, signal)
      .catch(() => null);
    if (!original || signal.aborted) return original?.close();
    this.size = { width: original.width, height: original.height };
    viewer.show({ original, scale: item.queue.choices.settings.scale });
    viewer.revealDetail();
    this.onChange();
  }

  async #decode(result) {
    this.#decoding = result;
    const bitmap = await createImageBitmap(result.blob).catch(() => null);
    if (!bitmap || this.signal.aborted || result !== this.#decoding) return bitmap?.close();
    this.#decoded = result;
    this.viewer.show({ result: bitmap });
    this.onChange();
  }

  async #patch() {
    const { item, viewer, signal } = this;
    const wanted = () => item.key + JSON.stringify(viewer.visible);
    if (this.#isPatching || this.#patched === wanted()) return;
    const [{ key }, { choices }, regions] = [item, item.queue, patchesOf(viewer.visible)];
    const asked = (this.#patched = wanted());
    const work = async (maker) => {
      for (let region; !signal.aborted && asked === wanted() && (region = regions.shift());) {
        const patch = await holder
          .call("cutPatch", { ...choices, region }, signal)
          .then((cut) => maker.call("preview", cut, signal))
          .catch(() => null);
        if (!patch || signal.aborted || !this.#patched) return patch?.bitmap.close();
        // Patches of the same choices stay while the view moves, so that the picture does not flash.
        const kept = key === this.#patchedKey ? viewer.patches.slice(-MOST_PATCHES) : [];
        [this.found, this.#patchedKey] = [patch.found, key];
        viewer.show({ patches: [...kept, { bitmap: patch.bitmap, region }], scale: choices.settings.scale });
        this.onChange();
      }
    };
    this.#isPatching = true;
    await Promise.all(makers.map(work));
    this.#isPatching = false;
    this.onChange();
  }
}
