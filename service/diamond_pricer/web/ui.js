// Preact draws each view from its state. Values reach the page as text nodes, so a file's cells can't become markup.

import htm from "./vendor/htm/htm.module.js";

export const { createContext, render } = preact;
export const { useContext, useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } = preactHooks;
export const html = htm.bind(preact.h);

/** The class names whose condition holds. */
export const classes = (conditions) => Object.keys(conditions).filter((name) => conditions[name]).join(" ");
