// Errors in words for the user. Each has a sentence for its cause, and then says what to do.

export class Problem extends Error {
  name = "Problem";
}

export const CUT_OFF = "The file is cut off before its end. Download or copy it again.";
export const DAMAGED = "The file is damaged, and the browser cannot read it. Download or copy it again.";
export const NO_SERVER =
  "The page cannot reach picosr, which has probably been stopped. Start “picosr web” again, and then try again.";
const NO_ROOM = "The browser ran out of memory or disk space. Choose a smaller size, or close other tabs.";

/** Whether the same settings may succeed after this message, once the user has done what it says. */
export const mayPass = (message) => message === NO_SERVER || message === NO_ROOM;

/** The message for any error. One from a worker keeps its name, but not its class. */
export function explain({ name, message }) {
  if (name === "Problem") return message;
  if (/failed to fetch|networkerror|load failed/i.test(message)) return NO_SERVER;
  if (name === "NotReadableError" || name === "NotFoundError") {
    return "The file has been moved or changed since it was added. Add it again.";
  }
  if (name === "QuotaExceededError" || /allocation failed|out of memory|memory\.grow/i.test(message)) {
    return NO_ROOM;
  }
  return `The browser could not do this (${message.replace(/\.$/, "")}). Try other settings, or the picosr command.`;
}
