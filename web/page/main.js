// Joins the page's controls to the viewer, the workers and the player.

import { catalogue } from "../src/picosr.js";
import { Film } from "./film.js";
import { enlarge } from "./pool.js";
import { decode, savePng } from "./still.js";
import { Viewer } from "./viewer.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const viewer = new Viewer(ui.view, ui.split, ui.zoom);
const files = [];
const CAMERA = { name: "camera" };
let [current, film, job] = [null, null, new AbortController()];

const settings = () => ({ model: ui.model.value, scale: Number(ui.scale.value), source: ui.source.value });
const isVideo = (file) => /^video\//.test(file.type) || /\.(mkv|mov|m4v|mp4|webm)$/i.test(file.name);
const sizeOf = ({ width, height }) => `${width}×${height}`;

/** Ends whatever runs, and gives the signal of what comes next. */
function restart() {
  job.abort();
  job = new AbortController();
  film = null;
  ui.playing.hidden = ui.progress.hidden = ui.cancel.hidden = ui.retry.hidden = true;
  ui.error.textContent = ui.status.textContent = "";
  ui.camera.textContent = "Camera";
  return job.signal;
}

function show({ original = null, result = null, aspect = 1 }) {
  ui.welcome.hidden = Boolean(result);
  ui.looking.hidden = ui.save.disabled = !result;
  viewer.show(original, result, aspect);
}

function fail(error) {
  restart();
  show({});
  ui.error.textContent = `${current.name}: ${error.message}`;
}

async function runStill(signal) {
  const chosen = settings();
  ui.status.textContent = `Enlarging ${current.name}…`;
  ui.progress.removeAttribute("value");
  ui.progress.hidden = ui.cancel.hidden = false;
  ui.save.disabled = true;
  const done = await enlarge(
    decode(current, chosen.scale),
    chosen,
    signal,
    (part) => (ui.progress.value = part),
  );
  ui.progress.hidden = ui.cancel.hidden = true;
  const sizes = `${sizeOf(done.original)} to ${sizeOf(done.result)}`;
  ui.status.textContent = `${current.name}: ${sizes} in ${Math.ceil(done.milliseconds)} ms`;
  show(done);
}

async function runFilm(signal) {
  const live = current === CAMERA;
  film = new Film(signal, {
    settings,
    error: (error) => signal.aborted || fail(error),
    rate: (shown, offered) => (ui.rate.value = `${Math.round(shown)} of ${Math.round(offered)} frames/s`),
    frame(done) {
      const text = `${current.name}: ${sizeOf(done.original)} to ${sizeOf(done.result)}`;
      if (ui.status.textContent !== text) ui.status.textContent = text; // A screen reader reads each change.
      show(done);
    },
  });
  const { video } = film;
  video.onplay = video.onpause = () => (ui.play.textContent = video.paused ? "Play" : "Pause");
  video.ontimeupdate = () => (ui.seek.value = (ui.seek.max * video.currentTime) / video.duration || 0);
  video.muted = ui.mute.textContent !== "Mute";
  ui.seek.hidden = ui.mute.hidden = live;
  ui.playing.hidden = false;
  ui.play.textContent = "Play";
  ui.rate.value = "";
  ui.status.textContent = `Opening ${current.name}…`;
  if (live) ui.camera.textContent = "Stop camera";
  await film.start(live ? null : current);
}

async function open(file) {
  const signal = restart();
  if (file !== current) show({});
  current = file;
  ui.files.selectedIndex = files.indexOf(file);
  ui.files.hidden = files.length < 2 || file === CAMERA;
  try {
    await (file === CAMERA || isVideo(file) ? runFilm(signal) : runStill(signal));
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

async function add(list) {
  const added = [...list]; // The list of a drop or a paste is emptied once its event is over.
  if (!added.length) return;
  files.push(...added);
  added.forEach((file) => ui.files.add(new Option(file.name)));
  await ready;
  open(added[0]);
}

function cancel() {
  if (ui.cancel.hidden) return;
  restart();
  show({});
  ui.status.textContent = "Cancelled.";
  ui.retry.hidden = false;
  ui.retry.focus();
}

/** Refills a list of choices, and keeps what was chosen if it is still there. */
function offer(select, options, first) {
  const wanted = [select.value, first].find((value) => options.some((option) => option.value === value));
  select.replaceChildren(...options);
  select.value = wanted ?? options[0].value;
}

async function offerModels() {
  const { models, sources } = await catalogue();
  const scaleOption = (scale) => new Option(scale === 1 ? "×1, restore" : `×${scale}`, scale);
  const offerRest = () => {
    const { scales, adapts } = models[ui.model.selectedIndex];
    offer(ui.scale, scales.map(scaleOption), "2");
    offer(
      ui.source,
      (adapts ? sources : ["auto"]).map((source) => new Option(source)),
      "auto",
    );
    ui.source.disabled = !adapts;
  };
  const modelOption = ({ name, summary }) => Object.assign(new Option(name), { title: summary });
  offer(ui.model, models.map(modelOption), "balanced");
  offerRest();
  ui.model.onchange =
    ui.scale.onchange =
    ui.source.onchange =
      () => {
        offerRest();
        if (film) film.refresh();
        else if (current) open(current);
      };
}

const ready = offerModels();
ready.catch((error) => (ui.error.textContent = `picosr could not start: ${error.message}.`));

ui.open.onclick = () => ui.picker.click();
ui.picker.onchange = () => {
  add(ui.picker.files);
  ui.picker.value = "";
};
ui.files.onchange = () => open(files[ui.files.selectedIndex]);
ui.camera.onclick = () => {
  if (!film || current !== CAMERA) return ready.then(() => open(CAMERA));
  restart();
  show({});
  current = null;
  ui.files.hidden = !files.length;
};
ui.save.onclick = () => {
  const name = `${current.name.replace(/\.[^.]*$/, "")}_x${viewer.result.width / viewer.original.width}.png`;
  const report = (error) => (ui.error.textContent = `${name}: ${error.message}`);
  savePng(viewer.result, viewer.aspect, name).catch(report);
};
ui.cancel.onclick = cancel;
ui.retry.onclick = () => open(current);

ui["zoom-in"].onclick = () => viewer.zoomBy(Math.SQRT2);
ui["zoom-out"].onclick = () => viewer.zoomBy(Math.SQRT1_2);
ui.fit.onclick = () => viewer.fit();
ui.actual.onclick = () => viewer.actual();
ui.fullscreen.hidden = !document.fullscreenEnabled;
ui.fullscreen.onclick = () => ui.view.requestFullscreen().then(() => ui.view.focus());

ui.play.onclick = () => (film.video.paused ? film.video.play().catch(() => {}) : film.video.pause());
ui.mute.onclick = () => (ui.mute.textContent = (film.video.muted = !film.video.muted) ? "Unmute" : "Mute");
ui.seek.oninput = () => {
  const { video } = film;
  if (Number.isFinite(video.duration)) video.currentTime = (video.duration * ui.seek.value) / ui.seek.max;
};

document.addEventListener("keydown", (event) => event.key === "Escape" && cancel());
document.addEventListener("paste", (event) => add(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}
