// Numbers, dates and pictures in words.

export const number = (count) => count.toLocaleString();
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const quoted = (word) => `“${word}”`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const fileName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
export const folderOf = (path) => path.slice(0, -fileName(path).length - 1);

/** `2024-06`, or any longer date, as "June 2024". */
export function monthName(date) {
  return new Date(`${date.slice(0, 7)}-15T12:00`).toLocaleDateString(undefined, {
    month: "long",
    year: "numeric",
  });
}

export function day(date) {
  return new Date(date).toLocaleDateString(undefined, { dateStyle: "long" });
}

export function moment(taken) {
  return new Date(taken).toLocaleString(undefined, { dateStyle: "long", timeStyle: "short" });
}

export function altText(picture) {
  const words = (picture.tags ?? []).slice(0, 8).map((tag) => tag.word);
  return words.join(", ") || fileName(picture.path);
}
