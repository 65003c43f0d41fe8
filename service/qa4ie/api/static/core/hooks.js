// Hooks that load data, run actions and handle keyboard shortcuts.

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { getJson, storeVersion } from "./api.js";

const DEBOUNCE_MILLISECONDS = 200;

/**
 * Calls `load(signal)` when `dependencies` change and, if `isLive`, after each write to the store.
 * The previous data stays during a reload, so that focus and scroll positions do too.
 */
export function useResource(load, dependencies, { isLive = true } = {}) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify([dependencies, attempt, isLive && storeVersion.value]);
  useEffect(() => {
    const controller = new AbortController();
    const finish = (result) => controller.signal.aborted || setState(({ data }) => ({ key, data, ...result }));
    load(controller.signal).then(
      (data) => finish({ data }),
      (error) => finish({ error }),
    );
    return () => controller.abort();
  }, [key]);
  const isLoading = state.key !== key;
  return {
    data: state.data,
    error: isLoading ? undefined : state.error,
    isLoading,
    retry: () => setAttempt(attempt + 1),
  };
}

/** A paged route, whose `data` is `{items, hasMore}`. A reload fetches as many pages as were shown. */
export function usePages(path, field, query, { isLive = true } = {}) {
  const key = JSON.stringify([path, query]);
  const [extent, setExtent] = useState({});
  const pageCount = extent.key === key ? extent.pageCount : 1;
  const pages = useMemo(() => [], [key, isLive && storeVersion.value]);
  const loadPages = async (signal) => {
    while (pages.length < pageCount && pages.at(-1)?.next !== null) {
      const page = await getJson(path, { ...query, cursor: pages.at(-1)?.next }, signal);
      signal.throwIfAborted();
      pages.push(page);
    }
    return { items: pages.flatMap((page) => page[field]), hasMore: pages.at(-1).next !== null };
  };
  const resource = useResource(loadPages, [key, pageCount], { isLive });
  return { ...resource, loadMore: () => resource.isLoading || setExtent({ key, pageCount: pageCount + 1 }) };
}

/** Tracks an asynchronous action. `run` is ignored while the previous call is pending, and never rejects. */
export function useAction(action) {
  const [state, setState] = useState({ isPending: false });
  const isPending = useRef(false);
  const run = async (...values) => {
    if (isPending.current) return;
    isPending.current = true;
    setState({ isPending: true });
    try {
      await action(...values);
      setState({ isPending: false });
    } catch (error) {
      setState({ isPending: false, error });
    }
    isPending.current = false;
  };
  return { ...state, run };
}

export function useDebouncedValue(value) {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), DEBOUNCE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [value]);
  return debouncedValue;
}

/** Calls `handlers[key]`, with the key in lower case, unless a form field or a dialog has the focus. */
export function useShortcuts(handlers) {
  const latestHandlers = useRef();
  latestHandlers.current = handlers;
  useLayoutEffect(() => {
    const handleKey = (event) => {
      const handler = latestHandlers.current[event.key?.toLowerCase()];
      const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
      if (!handler || hasModifier || event.target.closest?.("input, textarea, select, dialog")) return;
      event.preventDefault();
      handler(event);
    };
    addEventListener("keydown", handleKey);
    return () => removeEventListener("keydown", handleKey);
  }, []);
}
