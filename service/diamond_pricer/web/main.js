import { latest } from "./api.js";
import { byId } from "./dom.js";
import { openFile } from "./file.js";
import { openModels } from "./models.js";
import { openStone } from "./stone.js";

const VIEWS = { stone: openStone, file: openFile, models: openModels };
const open = latest((signal, name) => VIEWS[name](signal));

function route() {
  const asked = location.hash.slice(1);
  const current = Object.hasOwn(VIEWS, asked) ? asked : "stone";
  for (const name of Object.keys(VIEWS)) {
    byId(`${name}-view`).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  open(current);
}

addEventListener("hashchange", route);
route();
