// What has become of single pictures, by this page's doing or anybody's.
//
// Sends "pictures", whose detail maps an ID to the picture as it now is, or to null if it is gone;
// and "missed", when too much has changed to tell picture by picture.

export const changes = new EventTarget();

export function announce(pictures, goneIds = []) {
  const detail = new Map([
    ...pictures.map((picture) => [picture.id, picture]),
    ...goneIds.map((id) => [id, null]),
  ]);
  if (detail.size) changes.dispatchEvent(new CustomEvent("pictures", { detail }));
}
