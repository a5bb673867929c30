// The controls of a video, and full screen.

import { reveal, setIcon, setText, ui } from "./dom.js";
import { timeText } from "./words.js";

const REST_MS = 3000;
let [video, facts, isHeld, isMuted, resting] = [null, null, false, false, 0];

/** A file may state no duration, or the browser may know only as much as it has read. */
const duration = () => Math.max(facts.seconds, Number.isFinite(video.duration) ? video.duration : 0);

function show() {
  if (!video) return;
  const [length, isSilent] = [duration(), isMuted || ui.volume.value === "0"];
  const time = Math.min(video.currentTime, length);
  setIcon(ui.play, video.paused ? "play" : "pause", video.paused ? "Play" : "Pause");
  setIcon(ui.mute, isSilent ? "muted" : "sound", isMuted ? "Unmute" : "Mute");
  Object.assign(video, { muted: isMuted, volume: ui.volume.value / 100 });
  setText(ui.time, `${timeText(time, length)} / ${timeText(length)}`);
  Object.assign(ui.seek, { max: length, ariaValueText: `${timeText(time)} of ${timeText(length)}` });
  if (!isHeld) ui.seek.value = time;
}

/** Gives the controls to a video element and its file's facts, or with nothing hides them. */
export function control(element = null, ofFile = null) {
  [video, facts] = [element, ofFile];
  reveal(ui.player, video);
  for (const type of ["play", "pause", "timeupdate", "durationchange"]) video?.addEventListener(type, show);
  video?.addEventListener("pause", wake);
  show();
}

function seek(seconds) {
  video.currentTime = Math.max(0, Math.min(seconds, duration()));
  show();
}

function step(frames) {
  video.pause();
  seek((Math.floor(video.currentTime * facts.rate + 0.01) + frames + 0.5) / facts.rate);
}

function mute(isOn) {
  isMuted = isOn;
  show();
}

function louder(steps) {
  ui.volume.stepUp(steps);
  mute(false);
}

/** What a key does to the video, if there is one and it does anything. */
export function playerAction(key) {
  const skip = (seconds) => () => seek(video.currentTime + seconds);
  const actions = {
    " ": ui.play.onclick,
    k: ui.play.onclick,
    m: ui.mute.onclick,
    ",": () => step(-1),
    ".": () => step(1),
    ArrowLeft: skip(-5),
    ArrowRight: skip(5),
    j: skip(-10),
    l: skip(10),
    Home: () => seek(0),
    End: () => seek(Infinity),
    ArrowUp: () => louder(2),
    ArrowDown: () => louder(-2),
  };
  return video && actions[key];
}

ui.play.onclick = () => (video.paused ? video.play().catch(() => {}) : video.pause());
ui.mute.onclick = () => mute(!isMuted);
ui.volume.oninput = () => mute(false);
ui.seek.oninput = () => seek(Number(ui.seek.value));
ui.seek.onpointerdown = () => (isHeld = true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isHeld = false));

/** In full screen, the controls of a playing video hide until the pointer moves or a key is pressed. */
function wake() {
  clearTimeout(resting);
  ui.stage.classList.remove("resting");
  const rest = () =>
    ui.stage.classList.toggle("resting", Boolean(document.fullscreenElement && video?.paused === false));
  resting = setTimeout(rest, REST_MS);
}

for (const type of ["pointermove", "pointerdown", "keydown", "fullscreenchange"])
  document.addEventListener(type, wake);
ui.fullScreen.hidden = !document.fullscreenEnabled;
ui.fullScreen.onclick = () => {
  if (document.fullscreenElement) document.exitFullscreen();
  else ui.stage.requestFullscreen().then(() => ui.view.focus());
};
document.addEventListener("fullscreenchange", () => {
  const isFull = document.fullscreenElement;
  setIcon(ui.fullScreen, isFull ? "shrink" : "expand", isFull ? "Exit full screen" : "Full screen");
});
