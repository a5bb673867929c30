// The files, and the work on them, one at a time. A result is kept as its file, which a browser can move to
// its disk.

import { pictureFormat, qualityOf, resultName } from "./formats.js";
import { identify } from "./identify.js";
import { explain } from "./problems.js";
import { enlargeStill } from "./still.js";
import { enlargeVideo } from "./transcode.js";

const SETTLING_MS = 500; // After a control moves, the preview has the machine to itself for this long.
const PENDING = ["reading", "waiting", "working"];

class Item {
  facts = null; // What `identify` gave.
  result = null; // The last one that was finished. It stays until another replaces it.
  failure = null; // { key, message }. With no facts it is final, and otherwise other choices may succeed.
  job = null;
  isStopped = false;
  isWanted = false; // A video is enlarged only once it is to be saved.
  #keyed = null;

  constructor(queue, { file, path }) {
    Object.assign(this, { queue, file, path });
  }

  get isVideo() {
    return this.facts?.kind === "video";
  }

  /** The choices that this file's result depends on. */
  get key() {
    const { choices } = this.queue;
    if (this.#keyed?.choices !== choices) this.#keyed = { choices, key: this.#keyFor(choices) };
    return this.#keyed.key;
  }

  #keyFor({ settings, output }) {
    const saving = this.isVideo
      ? [output.videoFormat, output.videoQuality]
      : [pictureFormat(this.facts, output), qualityOf(this.facts, output)];
    return JSON.stringify([settings, saving, output.keepsDetails]);
  }

  get state() {
    if (!this.facts) return this.failure ? "failed" : "reading";
    const { key } = this;
    if (this.result?.key === key) return "done";
    if (this.failure?.key === key) return "failed";
    if (this.job) return "working";
    if (this.isVideo && !this.isWanted) return "ready";
    return this.isStopped ? "stopped" : "waiting";
  }

  get isPending() {
    return PENDING.includes(this.state);
  }
}

export class Queue extends EventTarget {
  items = [];
  choices = null;
  first = null; // The file in view goes before the others.
  running = null;
  #identifying = Promise.resolve();
  #settling = null;

  add(entries) {
    const added = entries.map((entry) => new Item(this, entry));
    this.items = [...this.items, ...added];
    for (const item of added) this.#identifying = this.#identifying.then(() => this.#identify(item));
    this.#changed();
    return added;
  }

  remove(items) {
    this.items = this.items.filter((item) => !items.includes(item));
    if (items.includes(this.running)) this.running.job?.controller.abort();
    this.#changed();
  }

  choose(choices) {
    this.choices = choices;
    for (const item of this.items) item.isStopped = false;
    const { running } = this;
    if (running?.job && running.job.key !== running.key) running.job.controller.abort();
    clearTimeout(this.#settling);
    this.#settling = this.items.length ? setTimeout(() => this.#start(), SETTLING_MS) : null;
    this.#changed();
  }

  stop() {
    for (const item of this.items)
      Object.assign(item, { isStopped: item.isPending || item.isStopped, isWanted: false });
    this.running?.job.controller.abort();
    this.#changed();
  }

  /** Gives these files another try. */
  resume(items = this.items) {
    for (const item of items)
      Object.assign(item, { isStopped: false, failure: item.facts ? null : item.failure });
    this.#start();
  }

  /** Does these files next, videos too. Resolves once each is done, failed, stopped or removed. */
  async finish(items) {
    for (const item of items) item.isWanted = true;
    this.resume(items.filter(({ isStopped }) => isStopped));
    while (items.some((item) => this.items.includes(item) && item.isPending)) {
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    }
    for (const item of items) item.isWanted = false;
  }

  async #identify(item) {
    if (!this.items.includes(item)) return;
    try {
      item.facts = await identify(item.file);
    } catch (error) {
      item.failure = { message: explain(error) };
    }
    this.#changed();
  }

  #start() {
    clearTimeout(this.#settling);
    this.#settling = null;
    this.#changed();
  }

  #changed() {
    if (!this.running && !this.#settling) {
      const waiting = this.items.filter(({ state }) => state === "waiting");
      const next =
        waiting.find(({ isWanted }) => isWanted) ?? waiting.find((item) => item === this.first) ?? waiting[0];
      if (next) this.#run(next);
    }
    this.dispatchEvent(new Event("change"));
  }

  async #run(item) {
    const [{ choices }, { key }, controller] = [this, item, new AbortController()];
    const job = { key, controller, progress: 0, writing: null, began: performance.now() };
    [this.running, item.job] = [item, job];
    const report = (progress, writing) => {
      Object.assign(job, { progress, writing });
      this.dispatchEvent(new Event("change"));
    };
    try {
      const result = await (item.isVideo ? enlargeVideo : enlargeStill)(
        item,
        choices,
        controller.signal,
        report,
      );
      const name = resultName(item.path, choices.settings.scale, result.format);
      item.result = { ...result, key, name, settings: choices.settings, isSaved: false };
    } catch (error) {
      if (!controller.signal.aborted) item.failure = { key, message: explain(error) };
      controller.abort(); // One band's failure ends the others.
    }
    this.running = item.job = null;
    this.#changed();
  }
}
