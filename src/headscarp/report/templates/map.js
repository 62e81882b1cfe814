// The map that pans and zooms. Its coordinates are the raster's own, in metres, so it needs no tiles and no network.
function showMap(data) {
  const byId = (id) => document.getElementById(id);
  const make = (tag, text, style) => Object.assign(document.createElement(tag), { textContent: text || "", style: style || "" });
  const [[south, west], [north, east]] = data.bounds;
  byId("map").style.aspectRatio = Math.min(Math.max((east - west) / (north - south), 0.8), 1.8);
  byId("viewer").classList.add("live");

  const options = { crs: L.CRS.Simple, minZoom: -20, maxZoom: 2, zoomSnap: 0, preferCanvas: true, attributionControl: false };
  const map = L.map("map", { ...options, scrollWheelZoom: false }).fitBounds(data.bounds);
  map.setMinZoom(map.getZoom() - 0.5).on("focus", () => map.scrollWheelZoom.enable());
  const widest = map.getZoom();
  L.imageOverlay(data.hillshade, data.bounds).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);

  const shown = L.imageOverlay(data.layers[0].image, data.bounds, { className: "cells" }).addTo(map);
  function showLayer() {
    const layer = data.layers[byId("layer").selectedIndex];
    shown.setUrl(layer.image).setBounds(L.latLngBounds(layer.bounds)).setOpacity(byId("opacity").value);
    const steps = layer.labels.map((_, index) => index).filter((index) => !layer.is_ramp || index % 25 === 0);
    byId("legend").replaceChildren(...steps.map((index) => {
      const entry = make("span", layer.labels[index]);
      entry.prepend(Object.assign(make("span", "", `background: ${layer.colours[index]}`), { className: "swatch" }));
      return entry;
    }));
  }
  byId("layer").append(...data.layers.map((layer) => make("option", layer.name)));
  byId("layer").onchange = byId("opacity").oninput = showLayer;
  showLayer();

  const blue = { color: "#0b2fd6", interactive: false };
  const radius = data.dots.length > 1000 ? 1.2 : 2.5;
  const dots = L.layerGroup(data.dots.map((dot) => L.circleMarker(dot, { ...blue, radius, stroke: false, fillOpacity: 1 })));
  const outlines = L.polyline(data.outlines, { ...blue, weight: 1.5 });
  function showMarks() {
    const near = data.outlines.length > 0 && map.getZoom() > widest + 1.5;
    for (const [marks, wanted] of [[dots, !near], [outlines, near]]) {
      if (wanted && byId("marks").checked) marks.addTo(map);
      else marks.remove();
    }
  }
  byId("marks").onchange = showMarks;
  map.on("zoomend", showMarks);
  showMarks();

  // A value is read back from the colour of its pixel.
  const pictures = data.layers.map((layer) => Object.assign(new Image(), { src: layer.image }));
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  function valueAt(layer, picture, { lat, lng }) {
    const [[bottom, left], [top, right]] = layer.bounds;
    const column = Math.floor(((lng - left) / (right - left)) * picture.width);
    const row = Math.floor(((top - lat) / (top - bottom)) * picture.height);
    pixel.clearRect(0, 0, 1, 1);
    pixel.drawImage(picture, -column, -row);
    const colour = pixel.getImageData(0, 0, 1, 1).data;
    const gaps = layer.colours.map((hex) => [0, 1, 2].reduce((sum, i) => sum + Math.abs(parseInt(hex.substr(1 + 2 * i, 2), 16) - colour[i]), 0));
    return colour[3] ? layer.labels[gaps.indexOf(Math.min(...gaps))] : "no data";
  }
  map.on("click", ({ latlng }) => {
    const box = make("div");
    box.append(...data.layers.map((layer, index) => make("div", `${layer.name}: ${valueAt(layer, pictures[index], latlng)}`)));
    box.append(make("div", `x ${Math.round(latlng.lng)}, y ${Math.round(latlng.lat)}`, "color: #57606a"));
    map.openPopup(box, latlng, { maxWidth: 200, autoPanPaddingTopLeft: [50, 5] }); // clear of the zoom buttons
  });
  return map;
}
