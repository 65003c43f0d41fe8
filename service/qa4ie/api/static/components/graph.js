// Draws facts with Cytoscape.js, which is loaded on first use.

import { useEffect, useRef, useState } from "preact/hooks";
import { getEntityId } from "../core/facts.js";
import { TYPE_LABELS } from "../core/format.js";
import { useResource } from "../core/hooks.js";
import { html } from "../core/html.js";
import { ErrorNotice } from "./feedback.js";

const PADDING = 24;
const MAX_FIT_ZOOM = 1;
const ZOOM_FACTOR = 1.3;
const EDGE_LENGTH = 110;
const MAX_LABEL_WIDTH = 150;
const AREA_PER_NODE = 135 ** 2;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const DARK_SCHEME = matchMedia("(prefers-color-scheme: dark)");

function buildStyle() {
  const rootStyle = getComputedStyle(document.documentElement);
  const getColor = (name) => rootStyle.getPropertyValue(`--${name}`).trim();
  const label = {
    label: "data(label)",
    "font-family": rootStyle.fontFamily,
    "text-background-color": getColor("surface"),
    "text-background-opacity": 0.9,
    "text-background-padding": 2,
    "text-wrap": "ellipsis",
    "text-max-width": MAX_LABEL_WIDTH,
  };
  const getLineColors = (name) => ({ "line-color": getColor(name), "target-arrow-color": getColor(name) });
  return [
    {
      selector: "node",
      style: {
        ...label,
        width: 16,
        height: 16,
        "font-size": 13,
        color: getColor("text"),
        "text-valign": "bottom",
        "text-margin-y": 4,
      },
    },
    ...Object.keys(TYPE_LABELS).map((type) => ({
      selector: `node[type="${type}"]`,
      style: { "background-color": getColor(`type-${type}`) },
    })),
    {
      selector: "edge",
      style: {
        ...label,
        ...getLineColors("border-strong"),
        width: 1,
        "font-size": 11,
        color: getColor("muted"),
        "curve-style": "bezier",
        "control-point-step-size": 34,
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.8,
        "text-rotation": "autorotate",
      },
    },
    { selector: "node.highlighted", style: { width: 22, height: 22, "font-weight": "bold" } },
    { selector: "edge.highlighted", style: { ...getLineColors("accent"), width: 2, color: getColor("accent") } },
  ];
}

function fitViewport(graph) {
  graph.fit(undefined, PADDING);
  if (graph.zoom() > MAX_FIT_ZOOM) graph.zoom(MAX_FIT_ZOOM).center();
}

/** Spreads the nodes over an area that grows with their number, and has the container's aspect ratio. */
function runLayout(graph) {
  const [width, height] = [graph.width() - MAX_LABEL_WIDTH, graph.height() - 4 * PADDING].map((size) =>
    Math.max(size, EDGE_LENGTH),
  );
  const scale = Math.sqrt((graph.nodes().length * AREA_PER_NODE) / (width * height));
  const boundingBox = { x1: 0, y1: 0, w: width * scale, h: height * scale };
  const options = {
    animate: false,
    fit: false,
    idealEdgeLength: EDGE_LENGTH,
    nodeRepulsion: 40_000,
    nodeDimensionsIncludeLabels: true,
  };
  if (graph.nodes().length > 1) graph.layout({ name: "cose", boundingBox, ...options }).run();
}

/** Adds and removes elements. A new node starts beside its neighbour, so that the layout keeps the existing shape. */
function updateElements(graph, entities, facts) {
  const ids = new Set();
  const addNode = (entity, neighbour) => {
    const id = getEntityId(entity);
    const data = { id, label: entity.name, type: entity.type, entity };
    const { x, y } = neighbour?.position() ?? { x: 0, y: 0 };
    const angle = ids.add(id).size * GOLDEN_ANGLE;
    const position = { x: x + EDGE_LENGTH * Math.cos(angle), y: y + EDGE_LENGTH * Math.sin(angle) };
    return graph.hasElementWithId(id) ? graph.getElementById(id).data(data) : graph.add({ data, position });
  };
  for (const entity of entities) addNode(entity);
  for (const { id, subject, relation, object } of facts) {
    const source = addNode(subject, graph.getElementById(getEntityId(object))[0]);
    const target = addNode(object, source);
    ids.add(id);
    if (!graph.hasElementWithId(id))
      graph.add({ data: { id, source: source.id(), target: target.id(), label: relation.label } });
  }
  graph
    .elements()
    .filter((element) => !ids.has(element.id()))
    .remove();
  runLayout(graph);
  fitViewport(graph);
}

/** Draws `facts`, and `entities` even if they have none. `highlightedIds` are ids of facts and of entities. */
export function Graph({ label, entities = [], facts, highlightedIds, onEntityClick, onFactClick }) {
  const container = useRef();
  const handlers = useRef();
  handlers.current = { onEntityClick, onFactClick };
  const [graph, setGraph] = useState();
  const library = useResource(() => import("cytoscape"), [], { isLive: false });

  useEffect(() => {
    if (!library.data) return;
    const instance = library.data.default({
      container: container.current,
      style: buildStyle(),
      autounselectify: true,
      boxSelectionEnabled: false,
      // Pinching zooms, but the mouse wheel scrolls the page.
      userZoomingEnabled: matchMedia("(pointer: coarse)").matches,
    });
    instance.on("tap", "node", ({ target }) => handlers.current.onEntityClick?.(target.data("entity")));
    instance.on("tap", "edge", ({ target }) => handlers.current.onFactClick?.(target.id()));
    instance.on("resize", () => fitViewport(instance));
    const updateStyle = () => instance.style(buildStyle());
    DARK_SCHEME.addEventListener("change", updateStyle);
    setGraph(instance);
    return () => {
      DARK_SCHEME.removeEventListener("change", updateStyle);
      instance.destroy();
    };
  }, [library.data]);

  const contentKey = JSON.stringify([entities.map(({ name }) => name), facts.map(({ id }) => id).sort()]);
  useEffect(() => {
    if (graph) updateElements(graph, entities, facts);
  }, [graph, contentKey]);
  useEffect(() => {
    graph
      ?.elements()
      .forEach((element) => void element.toggleClass("highlighted", highlightedIds.includes(element.id())));
  }, [graph, contentKey, highlightedIds.join()]);

  const zoomBy = (factor) =>
    graph?.zoom({ level: graph.zoom() * factor, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
  return html`<div class="graph">
    <${ErrorNotice} error=${library.error} />
    <div ref=${container} class="graph-canvas" role="img" aria-label=${label} aria-busy=${!graph}></div>
    <div class="graph-controls button-group">
      <button type="button" aria-label="Zoom in" onClick=${() => zoomBy(ZOOM_FACTOR)}>+</button>
      <button type="button" aria-label="Zoom out" onClick=${() => zoomBy(1 / ZOOM_FACTOR)}>−</button>
      <button type="button" onClick=${() => graph && fitViewport(graph)}>Fit</button>
    </div>
  </div>`;
}
