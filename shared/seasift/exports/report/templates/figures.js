// Draws each figure from the JSON beside it, and offers it as an image or as its data.
const axis = { gridcolor: "#e8edf1", linecolor: "#8a9aa5", showline: true, ticks: "outside", ticklen: 3, zeroline: false };
const template = {
  layout: {
    font: { family: "system-ui, Helvetica, Arial, sans-serif", size: 12, color: "#1c2b36" },
    margin: { l: 62, r: 12, t: 30, b: 46 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: axis,
    yaxis: axis,
  },
};

function save(url, filename) {
  Object.assign(document.createElement("a"), { href: url, download: filename }).click();
}

// What the pointer shows on each cell of a map of hours.
function describeCells(map) {
  const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
  map.text = map.z.map((row, hour) => row.map((cell) => `${clock(hour)} to ${clock(hour + 1)}<br>${map.meta.statuses[cell] ?? "No effort"}`));
  for (const [hour, day] of map.meta.masked) map.text[hour][day] += ", masked";
}

// There the legend takes a line for each entry, which must not come out of the data's room.
function fitPhone(plot, layout, nEntries) {
  layout.legend.title.side = "top";
  layout.height += 20 * nEntries;
  plot.style.height = `${layout.height}px`;
  layout.xaxis = { ...layout.xaxis, automargin: true };
}

async function draw(figure) {
  const { data, layout, csv } = JSON.parse(figure.querySelector("script").textContent);
  const plot = figure.querySelector(".plot");
  if (data[0]?.meta?.statuses) describeCells(data[0]);
  if (layout.legend?.title && plot.clientWidth < 500) fitPhone(plot, layout, data.length);
  await Plotly.newPlot(plot, data, { ...layout, template }, { responsive: true, displayModeBar: false });
  // When a phone is turned and the legend takes fewer lines, plotly leaves it lying over the data.
  plot.on("plotly_relayout", (change) => change.autosize && Plotly.redraw(plot));
  const image = (format, scale) => Plotly.toImage(plot, { format, scale, width: plot.clientWidth, height: layout.height });
  for (const button of figure.querySelectorAll("button")) {
    const format = button.dataset.format;
    button.onclick = async () => {
      const url = format === "csv" ? URL.createObjectURL(new Blob([csv], { type: "text/csv" })) : await image(format, 3);
      const stem = figure.closest("[data-stem]")?.dataset.stem;
      save(url, `${stem ? `${stem}_` : ""}${figure.dataset.name}.${format}`);
    };
  }
  // A live plot keeps its width on screen when the page is printed; a picture of it fits the paper.
  return async () => plot.after(Object.assign(new Image(), { src: await image("svg", 1), className: "printed", alt: "" }));
}
