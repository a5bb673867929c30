// Joins the parts of the page. Every change ends in `render`, which brings the whole page in line with the
// queue.

import { notify, reveal, say, setText, ui } from "./dom.js";
import { Film } from "./film.js";
import { watchIntake } from "./intake.js";
import { watchKeys } from "./keys.js";
import { showList } from "./list.js";
import { control } from "./player.js";
import { Preview } from "./preview.js";
import { explain } from "./problems.js";
import { Queue } from "./queue.js";
import { copy, saveAll, saveFrame, saveOne } from "./saving.js";
import { offerFormats, watchSettings } from "./settings.js";
import { showStatus, showWork } from "./status.js";
import { Viewer } from "./viewer.js";

const DOUBLE_PRESS_MS = 700;

const [queue, viewer] = [new Queue(), new Viewer()];
let current = null; // The file in view.
let isLive = false; // Whether the camera is in view instead.
let beforeCamera = null; // The file to go back to when the camera closes.
let shown = null; // The Preview or the Film of what is in view.
let showing = new AbortController();
let saving = null; // { button, controller, label } from a press until its result is handed over.
let isRenderDue = false;

function render() {
  if (isRenderDue) return;
  isRenderDue = true;
  queueMicrotask(() => {
    isRenderDue = false;
    if (!shown && current?.facts)
      shown = current.isVideo ? playFile() : new Preview(current, viewer, showing.signal, render);
    shown?.update();
    showStage();
    showButtons();
    showWork(queue);
    showList(queue.items, current, {
      onOpen: (item) => item === current || open(item),
      onRemove: removeOne,
    });
    offerFormats(
      queue.items.flatMap(({ facts }) => facts ?? []),
      queue.choices.output,
    );
  });
}

function showStage() {
  const isEmpty = !current && !isLive;
  reveal(ui.welcome, isEmpty);
  reveal(ui.about, !isEmpty);
  ui.blank.hidden = Boolean(viewer.original) || !(current?.state === "failed" || shown?.problem);
  ui.camera.ariaPressed = String(isLive);
  if (!isEmpty) showStatus(current, shown ?? {}, queue);
  if (isEmpty && document.fullscreenElement) document.exitFullscreen();
}

function showButtons() {
  const isSavable = current && (current.state !== "failed" || (current.result && !current.isVideo));
  const buttons = [
    [
      ui.save,
      isLive ? "Save frame" : current?.isVideo ? "Save video" : "Save",
      true,
      isLive ? shown.size : isSavable,
    ],
    [ui.saveFrame, "Save frame", current?.isVideo, shown?.size],
    [ui.copy, "Copy", current && !current.isVideo && globalThis.ClipboardItem, isSavable],
    [ui.saveAll, "Save all", queue.items.length > 1, queue.items.some(({ state }) => state !== "failed")],
  ];
  for (const [button, label, isOffered, isPossible] of buttons) {
    reveal(button, isOffered);
    setText(button.lastElementChild, saving?.button === button ? saving.label : label);
    // A disabled button would lose the focus, so one that is busy only says that it is.
    Object.assign(button, {
      disabled: !isPossible,
      ariaDisabled: saving?.button === button || saving?.isBusy ? "true" : null,
    });
  }
  ui.settings.disabled = Boolean(saving?.isBusy);
}

function playFile() {
  const film = new Film(queue, viewer, showing.signal, render);
  film.play(current);
  control(film.video, current.facts);
  return film;
}

/** Brings a file into view, or with null nothing. */
function open(item) {
  showing.abort();
  [current, queue.first, isLive, shown, showing] = [item, item, false, null, new AbortController()];
  viewer.clear();
  control();
  render();
}

function closeCamera() {
  open(queue.items.includes(beforeCamera) ? beforeCamera : (queue.items[0] ?? null));
}

async function openCamera() {
  beforeCamera = current;
  open(null);
  const { signal } = showing;
  function end(message) {
    if (signal.aborted) return;
    closeCamera();
    notify(message, true);
  }
  notify("");
  [isLive, shown] = [true, new Film(queue, viewer, signal, render)];
  const onEnded = () => end("The camera has stopped. Check that it is connected, and press Camera again.");
  await shown.playCamera(onEnded).catch((error) => end(error.message));
}

function removeOne(item) {
  const isSavingVideo = item.isVideo && item.job;
  if (!isSavingVideo || confirm("This video is still being saved. Stop, and remove it?")) remove([item]);
}

function remove(items) {
  const place = queue.items.indexOf(current);
  queue.remove(items);
  if (items.includes(current)) open(queue.items[place] ?? queue.items.at(-1) ?? null);
}

/**
 * Runs one way of saving at a time. The settings hold still meanwhile, so that what was asked for is what
 * comes.
 */
async function handOver(button, work) {
  if (saving?.isBusy || saving?.button === button) return;
  const [doing, done] = button === ui.copy ? ["Copying…", "Copied"] : ["Saving…", "Saved"];
  const mine = (saving = { button, controller: new AbortController(), label: doing, isBusy: true });
  const focused = document.activeElement;
  say(doing);
  render();
  const isDone = await work(mine.controller.signal).catch((error) => notify(explain(error), true));
  Object.assign(mine, { label: done, isBusy: false });
  if (ui.said.textContent === doing) say(isDone ? done : "");
  render();
  // A setting loses the focus while it is disabled.
  queueMicrotask(() => document.activeElement === document.body && focused.focus({ preventScroll: true }));
  if (isDone) await new Promise((resolve) => setTimeout(resolve, DOUBLE_PRESS_MS));
  if (saving === mine) saving = null;
  render();
}

function cancel() {
  if (!queue.items.some(({ isPending }) => isPending)) return;
  if (queue.running?.isVideo) notify("Cancelled. The video was not saved.");
  saving?.controller.abort();
  queue.stop();
}

function watchButtons() {
  const frame = () => saveFrame(shown, current?.path ?? "camera", queue.choices.output);
  const pausing = (work) => (signal) => {
    if (current?.isVideo) shown.video.pause();
    return work(signal);
  };
  ui.save.onclick = () => handOver(ui.save, isLive ? frame : pausing((signal) => saveOne(current, signal)));
  ui.saveAll.onclick = () =>
    handOver(
      ui.saveAll,
      pausing((signal) => saveAll(queue, signal)),
    );
  ui.saveFrame.onclick = () => handOver(ui.saveFrame, frame);
  ui.copy.onclick = () => handOver(ui.copy, (signal) => copy(current, signal));
  ui.camera.onclick = () => (isLive ? closeCamera() : openCamera());
  ui.close.onclick = ({ detail }) => detail > 1 || (isLive ? closeCamera() : removeOne(current));
  ui.clear.onclick = () => {
    if (!hasUnsavedWork() || confirm("Some results have not been saved. Remove them all?"))
      remove(queue.items);
  };
  ui.cancel.onclick = cancel;
  ui.retry.onclick = () => {
    queue.resume();
    if (current && !viewer.original) open(current);
    else if (shown?.problem) shown.refresh();
  };
}

const hasUnsavedWork = () =>
  queue.items.some(({ isPending, result }) => isPending || result?.isSaved === false);

ui.help.onclick = () => ui.manual.showModal();
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
queue.addEventListener("change", render);
viewer.onMove = () => shown?.update();

const ready = watchSettings((choices) => queue.choose(choices));
watchIntake(async (entries) => {
  await ready;
  open(queue.add(entries)[0]);
  ui.stage.focus(); // A button that kept the focus would take Space from the player.
});
try {
  await ready;
  watchButtons();
  // A key is too easily pressed to end a video's job, which may have run for an hour.
  watchKeys(viewer, () => queue.running?.isVideo || cancel());
} catch (error) {
  notify(`picosr could not start. ${explain(error)}`, true);
}
