"use strict";
(() => {
  const source = document.getElementById("named-rows").dataset;
  const tables = JSON.parse(source.rows);
  const plain = (text) => text.normalize("NFKC").toLowerCase().trim();
  const shape = (parent, tag, attributes) => {
    const made = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return parent.appendChild(made);
  };
  const box = ([x, y, width, height]) => ({ x, y, width, height });
  const tip = shape(document.body, "div", { class: "tip", role: "tooltip", hidden: "" });

  const plots = [...document.querySelectorAll("svg[data-targets]")].map((svg) => {
    const { table, xs, ys, frame, legend } = JSON.parse(svg.dataset.targets);
    const rows = tables[table];
    const everyRow = [...xs.keys()];
    const [group, found, pointed] = [0, 1, 2].map(() => shape(svg, "g", { "pointer-events": "none" }));
    svg.querySelector("text").before(group); // so that the labels stay readable
    const dots = (layer, chosen, stroke, size) => shape(layer, "path", {
      d: chosen.map((i) => `M${xs[i]} ${ys[i]}h.01`).join(""), stroke, "stroke-width": size, "stroke-linecap": "round",
    });
    const ring = (layer, chosen) => layer.replaceChildren(...chosen.map((i) => shape(layer, "circle", {
      cx: xs[i], cy: ys[i], r: 4.5, class: "ring",
    })));

    let picked = -1;
    const buttons = legend.map(([area, colour, name], entry) => {
      const button = shape(svg, "rect", {
        ...box(area), class: "entry", role: "button", tabindex: 0, "aria-label": name, "aria-pressed": false,
      });
      const pick = () => {
        picked = picked === entry ? -1 : entry;
        buttons.forEach((one, index) => one.setAttribute("aria-pressed", index === picked));
        group.replaceChildren();
        if (picked < 0) return;
        shape(group, "rect", { ...box(frame), class: "veil" });
        dots(group, everyRow.filter((i) => rows.entries[i] === entry), colour, xs.length > 600 ? 2.6 : 4.4);
      };
      button.addEventListener("click", pick);
      button.addEventListener("keydown", (event) => {
        if (event.key === "Enter" || event.key === " ") { event.preventDefault(); pick(); }
      });
      return button;
    });
    if (buttons.length) svg.setAttribute("role", "group");

    const tell = (row) => {
      tip.hidden = row < 0;
      ring(pointed, row < 0 ? [] : [row]);
      if (row < 0) return;
      tip.replaceChildren();
      shape(tip, "b", { dir: "auto" }).textContent = rows.names[row];
      shape(tip, "div", {}).textContent = rows.details[row];
      const at = new DOMPoint(xs[row], ys[row]).matrixTransform(svg.getScreenCTM());
      tip.style.left = 0;
      const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
      tip.style.left = `${scrollX + Math.max(4, Math.min(at.x - tip.offsetWidth / 2, room))}px`;
      tip.style.top = `${scrollY + at.y - tip.offsetHeight - 12}px`;
    };
    const point = (event) => {
      const toScreen = svg.getScreenCTM();
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
      let nearest = -1, reach = (event.pointerType === "touch" ? 24 : 12) / toScreen.a;
      for (const i of everyRow) {
        const distance = Math.hypot(xs[i] - at.x, ys[i] - at.y);
        if (distance < reach && (picked < 0 || rows.entries[i] === picked)) [nearest, reach] = [i, distance];
      }
      tell(nearest);
    };
    svg.addEventListener("pointermove", point);
    svg.addEventListener("pointerdown", point);
    // A lifted finger also leaves, and its row should stay until the next tap.
    svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || tell(-1));
    document.addEventListener("pointerdown", (event) => svg.contains(event.target) || tell(-1), true);
    return { svg, rows, mark: (chosen) => ring(found, chosen) };
  });

  for (const section of new Set(plots.map(({ svg }) => svg.closest("section")))) {
    const own = plots.filter(({ svg }) => section.contains(svg));
    const finder = shape(section, "p", { class: "finder" });
    (own[0].svg.closest(".pair") ?? own[0].svg.closest("figure")).before(finder);
    const input = shape(finder, "input", { type: "search", placeholder: source.find, "aria-label": source.find });
    const answer = shape(finder, "span", { role: "status" });
    input.addEventListener("input", () => {
      const wanted = plain(input.value);
      for (const { rows, mark } of own) {
        const names = (rows.plain ??= rows.names.map(plain));
        const partly = wanted ? [...names.keys()].filter((i) => names[i].includes(wanted)) : [];
        const exactly = partly.filter((i) => names[i] === wanted);
        const [first, ...others] = exactly.length ? exactly : partly;
        mark(partly.length ? [first, ...others.slice(0, 200)] : []);
        answer.textContent = !wanted ? "" : !partly.length ? source.absent
          : `${rows.names[first]} · ${rows.details[first]} ${others.length ? source.others.replace("#", others.length) : ""}`;
      }
    });
  }
})();
