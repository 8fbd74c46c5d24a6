// What the service says of its models.

import { call } from "./api.js";

export const labelOf = ({ name, version }) => `${name}:${version}`;

/** Every version of every model, the newest of each name first. */
export function versionsIn({ defaults, models }) {
  const answering = Object.values(defaults).map(labelOf);
  return models.flatMap(({ name, details }) =>
    details.toReversed().map((version) => {
      const label = labelOf({ name, version: version.version });
      return { ...version, name, label, live: answering.includes(label) };
    }),
  );
}

export const versionOf = (catalogue, label) => versionsIn(catalogue).find((version) => version.label === label);

/** The Model menu. Its empty value follows whichever model is live. */
export function priceModelChoices(catalogue) {
  const usable = versionsIn(catalogue).filter((version) => version.task === "price" && !version.damage);
  return [["", `${labelOf(catalogue.defaults.price)} (live)`], ...usable.map(({ label }) => [label, label])];
}

const manifests = new Map();

/** A version never changes, so its manifest is fetched once. */
export async function manifestOf({ name, version }, signal) {
  const path = `models/${name}/${version}`;
  if (!manifests.has(path)) manifests.set(path, await call(path, { signal }));
  return manifests.get(path);
}
