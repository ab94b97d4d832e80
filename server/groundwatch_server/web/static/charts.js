// Draws each figure from its own table. No text of a user's reaches the chart library, which reads markup in labels.
const axis = JSON.parse(document.querySelector("[data-axis]").dataset.axis);
const at = (seconds) => localTime(new Date(seconds * 1000));

function colour(name, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const channels = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3);
  probe.remove();
  return `rgba(${channels}, ${opacity})`;
}

function rateTraces(rows) {
  const judges = [...new Set(rows.map((row) => row.point[4]))];
  return judges.flatMap((judge) => {
    // A step with no data breaks the line: it is not 0%.
    const runs = [];
    for (const row of rows.filter((row) => row.point[4] === judge)) {
      if (row.point[0] - runs.at(-1)?.at(-1).point[0] <= axis.step) runs.at(-1).push(row);
      else runs.push([row]);
    }
    const tone = judge === axis.judge ? "accent" : "muted";
    return runs.flatMap((run) => {
      const sure = run.filter((row) => row.point[2] !== null);
      const edge = (bound) => sure.flatMap(({ point }) => [[point[0], point[bound]], [point[0] + axis.step, point[bound]]]);
      const outline = [...edge(3), ...edge(2).reverse()];
      const band = {
        x: outline.map(([time]) => at(time)),
        y: outline.map(([, value]) => value),
        mode: "none",
        fill: "toself",
        fillcolor: colour(tone, 0.14),
        hoverinfo: "skip",
      };
      const line = {
        x: run.map((row) => at(row.point[0] + axis.step / 2)),
        y: run.map((row) => row.point[1]),
        text: run.map((row) => row.cells.join("<br>")),
        hoverinfo: "text",
        mode: "lines+markers",
        cliponaxis: false,
        marker: {
          size: rows.length > 16 && run.length > 1 ? 5 : 7,
          symbol: run.map((row) => (row.point[2] === null ? "circle-open" : "circle")),
        },
        line: { color: colour(tone), width: 2, dash: judge === axis.judge ? "solid" : "dot" },
      };
      return [band, line];
    });
  });
}

function trafficTraces(rows, headings) {
  return [["accent", ""], ["control", "/"], ["warn", "x"]].map(([tone, shape], n) => ({
    type: "bar",
    name: headings[n + 1],
    x: rows.map((row) => at(row.point[0] + axis.step / 2)),
    y: rows.map((row) => row.point[n + 1]),
    width: axis.step * 800,
    marker: { color: colour(tone, 0.8), pattern: { shape, size: 5, fillmode: "overlay" } },
  }));
}

function draw(figure) {
  const texts = (cells) => [...cells].map((cell) => cell.textContent.replaceAll("<", "&lt;"));
  const rows = [...figure.querySelectorAll("[data-point]")].map((row) => ({
    point: JSON.parse(row.dataset.point),
    cells: texts(row.cells),
  }));
  const isRate = figure.dataset.chart === "rate";
  const span = axis.to - axis.from;
  const marks = axis.changes.map((time) => ({ xref: "x", yref: "paper", when: at(time) }));
  const highest = Math.max(0.05, ...rows.map((row) => row.point[3] ?? row.point[1]));
  const layout = {
    margin: { t: 18, r: 6, b: 22, l: 44 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: getComputedStyle(figure).fontFamily, size: 11, color: colour("muted") },
    hovermode: isRate ? "x" : "x unified",
    hoverlabel: { bgcolor: colour("panel"), bordercolor: colour("control"), font: { color: colour("ink") } },
    showlegend: !isRate,
    legend: { orientation: "h", traceorder: "normal", x: 1, xanchor: "right", y: 1.1, yanchor: "bottom" },
    barmode: "stack",
    xaxis: {
      type: "date",
      range: [at(axis.from), at(axis.to)],
      tickformat: span > 3 * 86400 ? "%m-%d" : span > 86400 ? "%m-%d %H:%M" : span > 300 ? "%H:%M" : "%H:%M:%S",
      hoverformat: "%Y-%m-%d %H:%M:%S",
      nticks: isRate ? 4 : 8,
      fixedrange: true,
      showgrid: false,
      linecolor: colour("control"),
    },
    yaxis: {
      ...(isRate ? { range: [0, Math.min(1, highest * 1.05)], tickformat: "~%" } : { tickformat: "~s" }),
      nticks: 4,
      fixedrange: true,
      gridcolor: colour("line"),
      zeroline: false,
      ticklabelstandoff: 5,
    },
    shapes: marks.map(({ when, ...refs }) => ({
      ...refs, type: "line", x0: when, x1: when, y0: 0, y1: 1, line: { color: colour("muted"), width: 1, dash: "3px,3px" },
    })),
    annotations: marks.map(({ when, ...refs }, n) => ({
      ...refs, x: when, y: 1, yanchor: "bottom", showarrow: false, text: String(n + 1), borderpad: 0, width: 14, height: 14,
      bgcolor: colour("ink"), font: { size: 10, color: colour("panel") },
    })),
  };
  const data = isRate ? rateTraces(rows) : trafficTraces(rows, texts(figure.querySelectorAll("th")));
  Plotly.react(figure.querySelector(".plot"), data, layout, { displayModeBar: false, responsive: true });
}

const drawAll = () => document.querySelectorAll("[data-chart]").forEach(draw);
drawAll();
document.addEventListener("themechange", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
