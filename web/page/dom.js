// The page's elements by their ids, and the few ways in which they change. Text is only ever set as text.

export const ui = Object.fromEntries(
  [...document.querySelectorAll("[id]")].map((element) => [element.id, element]),
);

/** Leaves the same text alone, so that a screen reader does not read it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setIcon(element, icon, label) {
  const use = element.querySelector("use");
  if (use.getAttribute("href") !== `#i-${icon}`) use.setAttribute("href", `#i-${icon}`);
  if (label) element.ariaLabel = label;
}

/**
 * Shows or hides an element. If that hides the focus, it goes to the picture, and not to the top of the page.
 */
export function reveal(element, isShown) {
  const hadFocus = !isShown && element.contains(document.activeElement);
  element.hidden = !isShown;
  if (hadFocus) queueMicrotask(() => [ui.view, ui.choose, ui.open].find((one) => one.offsetParent)?.focus());
}

/** Tells a screen reader of something that the page shows elsewhere. */
export function say(text, isError = false) {
  setText(isError ? ui.alerted : ui.said, text);
  setText(isError ? ui.said : ui.alerted, "");
}

let fading;

/** Shows a message that is about no one file, or with "" removes it. An error stays until it is dismissed. */
export function notify(text, isError = false) {
  clearTimeout(fading);
  reveal(ui.notice, text);
  ui.noticeText.textContent = text;
  ui.noticeText.classList.toggle("error", isError);
  if (text) say(text, isError);
  if (text && !isError) fading = setTimeout(() => notify(""), 6000);
}

ui.dismiss.onclick = () => notify("");
