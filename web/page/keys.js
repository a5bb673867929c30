// The keyboard's shortcuts. They work wherever the focus is, but a control keeps the keys that it uses
// itself.

import { ui } from "./dom.js";
import { playerAction } from "./player.js";

const PAN_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const VIEW_BUTTONS = {
  "+": ui.zoomIn,
  "=": ui.zoomIn,
  "-": ui.zoomOut,
  0: ui.fit,
  1: ui.actual,
  f: ui.fullScreen,
};

function usesKey(control, key) {
  if (control === ui.seek) return false;
  if (control.matches("select")) return /^[a-z ]/i.test(key);
  if (key === " ") return control.matches("button, [type=checkbox], [type=radio]");
  return /^(Arrow|Home|End)/.test(key) && control.matches("[type=range], [type=radio], #aboutText");
}

function actionOf({ key, target, shiftKey, ctrlKey, metaKey, altKey }, viewer) {
  if (ui.manual.open || altKey) return null;
  if (key?.length === 1) key = key.toLowerCase();
  const press = (button) => button && (() => button.click());
  if (ctrlKey || metaKey) return shiftKey ? null : press({ o: ui.open, s: ui.save }[key]);
  if (target instanceof Element && usesKey(target, key)) return null;
  const pan =
    ARROWS[key] && (() => viewer.pan(...ARROWS[key].map((way) => way * PAN_STEP * devicePixelRatio)));
  const viewing = viewer.original && (pan ?? press(VIEW_BUTTONS[key]));
  return (!(shiftKey && pan) && playerAction(key)) || viewing;
}

export function watchKeys(viewer, onEscape) {
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return void (ui.manual.open || onEscape());
    const action = actionOf(event, viewer);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
