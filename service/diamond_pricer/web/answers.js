// Ties each answer to the question that it answers, so that a view can't pass off an old answer as the present one.

import { Problem } from "./api.js";
import { createContext, useContext, useEffect, useLayoutEffect, useMemo, useReducer, useState } from "./ui.js";

/** How many times an API key has been given. Every question is asked again with each new one. */
export const KeysGiven = createContext(0);

/**
 * Runs `ask(signal)` whenever an item of `question` changes, and cancels the run before.
 * Until the new run ends, `value` and `error` are those of the old one, and `stale` is true.
 * `lastValue` outlives an error.
 */
export function useAnswer(ask, question) {
  const [attempt, retry] = useReducer((count) => count + 1, 0);
  const run = useMemo(() => new AbortController(), [...question, attempt, useContext(KeysGiven)]);
  const [outcome, setOutcome] = useState({});
  useLayoutEffect(() => {
    const end = (ending) => run.signal.aborted || setOutcome(({ lastValue }) => ({ run, lastValue, ...ending }));
    ask(run.signal).then(
      (value) => end({ value, lastValue: value }),
      (error) => run.signal.aborted || end({ error: asProblem(error) }),
    );
    return () => run.abort();
  }, [run]);
  return { ...outcome, stale: outcome.run !== run, retry };
}

/** Asks again some seconds after each answer, for as long as the page is in sight. */
export function useRepeat({ stale, run, retry }, seconds, wanted = true) {
  useEffect(() => {
    if (stale || !wanted) return undefined;
    const again = () => document.hidden || retry();
    const timer = setTimeout(again, seconds * 1000);
    document.addEventListener("visibilitychange", again);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", again);
    };
  }, [stale, run, wanted]);
}

/** Work that a button starts. It is cancelled when its component leaves the page. */
export function useAction(act) {
  const life = useMemo(() => new AbortController(), []);
  useLayoutEffect(() => () => life.abort(), []);
  const [state, setState] = useState({});
  const start = async (...given) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await act(life.signal, ...given);
      setState({});
    } catch (error) {
      if (!life.signal.aborted) setState({ error: asProblem(error) });
    }
  };
  return { ...state, start };
}

/** Waits out a burst of keystrokes, each of which would otherwise cost a request. */
export async function afterTyping(signal, milliseconds = 120) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

function asProblem(error) {
  if (error instanceof Problem) return error;
  reportError(error);
  return new Problem({ code: "page_failed", detail: "The page failed. The browser's console has the cause." });
}
