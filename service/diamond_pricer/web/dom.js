// Everything reaches the page as text nodes, so a file's cells can never become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

export function setText(id, text) {
  byId(id).textContent = text ?? "";
}

export function setList(id, texts) {
  byId(id).replaceChildren(...texts.map((text) => element("li", {}, text)));
}

/** The first cell heads its row. A heading that starts with ">" marks a column of figures. */
export function fillTable(table, headings, rows) {
  const align = (place) => (headings[place].startsWith(">") ? "figure" : null);
  const head = headings.map((text, n) => element("th", { scope: "col", class: align(n) }, text.replace(/^>/, "")));
  const cell = (content, n) => element(n ? "td" : "th", { scope: n ? null : "row", class: align(n) }, content);
  table.replaceChildren(
    element("thead", {}, element("tr", {}, head)),
    element("tbody", {}, rows.map((row) => element("tr", {}, row.map(cell)))),
  );
  table.hidden = rows.length === 0;
  return table;
}

export function bar(share, kind = "") {
  return element("span", { class: `bar ${kind}`, "--share": share });
}

/** `choices` are [value, label] pairs. */
export function select(attributes, choices, value) {
  const node = element("select", attributes, choices.map(([choice, label]) => element("option", { value: choice }, label)));
  if (choices.some(([choice]) => choice === value)) node.value = value;
  return node;
}

export function field(label, control, wide = false) {
  control.setAttribute("aria-describedby", `${control.id}-error`);
  return element(
    "div",
    { class: wide ? "field wide" : "field" },
    element("label", { for: control.id }, label),
    control,
    element("p", { id: `${control.id}-error`, class: "error", "aria-live": "polite" }),
  );
}
