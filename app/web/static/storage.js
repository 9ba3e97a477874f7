// What the browser keeps for the page: for good, or with `FOR_THIS_TAB` through a reload only.
// Storage may be switched off, and things then last until the page closes.

export const FOR_THIS_TAB = "sessionStorage";

export function recall(name, place = "localStorage") {
  try {
    return JSON.parse(window[place].getItem(`easthaven-${name}`));
  } catch {
    return null;
  }
}

export function keep(name, value, place = "localStorage") {
  try {
    window[place].setItem(`easthaven-${name}`, JSON.stringify(value));
  } catch {}
}
