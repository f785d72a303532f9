// Users' text is only ever read and written as text here.
(() => {
  const all = (selector, inside = document) => [...inside.querySelectorAll(selector)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const targetOf = (link) => document.getElementById(link.getAttribute("href").slice(1));

  // The navigation follows the page as it is: a user's template may have added sections, or left some out.
  const bar = document.querySelector("nav");
  const places = all("#gate, section[id]:has(> h2:first-child)");
  const links = [bar.firstElementChild, ...places.map((place) => all("a", bar).find((link) => targetOf(link) === place)
    ?? make("a", { href: `#${place.id}`, textContent: place.firstElementChild.textContent }))];
  bar.replaceChildren(...links);

  // It marks the section at the top of the window. One near the end cannot get there, and is marked once asked for.
  let current, asked;
  const markSection = () => {
    const line = (parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) || 0) + 40;
    const topOf = (link) => targetOf(link)?.getBoundingClientRect().top;
    const isAtEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
    const atEnd = topOf(asked ?? links[0]) >= 0 ? asked : links.at(-1);
    const reached = isAtEnd ? atEnd : links.findLast((link) => topOf(link) < line) ?? links[0];
    if (!isAtEnd && reached !== asked) asked = null;
    if (reached === current) return;
    current?.removeAttribute("aria-current");
    current = reached;
    current.setAttribute("aria-current", "location");
    bar.scrollTo(current.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2, current.offsetTop - bar.clientHeight / 2);
  };
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#']");
    if (!link) return;
    asked = links.find((other) => other.hash === link.hash);
    setTimeout(markSection);
  });
  addEventListener("scroll", markSection, { passive: true });
  markSection();

  for (const link of all("a.term")) {
    const meaning = targetOf(link);
    link.title = (meaning.cells?.[0] ?? meaning).textContent;
  }

  // In a notebook's frame, a link to "#x" would load the notebook itself.
  if (location.protocol === "about:") addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    scrollTo(0, (targetOf(link)?.getBoundingClientRect().top ?? -scrollY) + scrollY - 60);
  });

  // A matrix names the cell under the pointer or finger, and the arrow keys move from cell to cell.
  const tip = make("div", { className: "tip" });
  const cursor = make("div", { className: "cursor", hidden: true });
  tip.setAttribute("role", "status");
  document.querySelector("main").append(cursor, tip);
  let redraw = null;
  const hide = () => { redraw = null; tip.textContent = ""; cursor.hidden = true; };
  addEventListener("scroll", () => redraw?.(), { capture: true, passive: true });
  addEventListener("keydown", (event) => event.key === "Escape" && hide());
  const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

  const explore = (element, { rows, columns, cellAt, boxOf, textOf, reveal }) => {
    let cell = [0, 0];
    const draw = () => {
      const { left, top, width, height } = boxOf(...cell);
      const text = textOf(...cell);
      if (tip.textContent !== text) tip.textContent = text;
      cursor.hidden = false;
      cursor.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
      const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
      const above = top - tip.offsetHeight - 10;
      tip.style.left = `${Math.max(4, Math.min(left + (width - tip.offsetWidth) / 2, room))}px`;
      tip.style.top = `${above < 0 && top > 0 ? top + height + 10 : above}px`;
    };
    const show = (found) => {
      if (!found) return hide();
      cell = found;
      (redraw = draw)();
    };
    for (const kind of ["pointermove", "pointerdown"]) element.addEventListener(kind, (event) => show(cellAt(event)));
    element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
    element.addEventListener("focus", () => element.matches(":focus-visible") && show(cell));
    element.addEventListener("blur", () => redraw === draw && hide());
    element.addEventListener("keydown", (event) => {
      if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
      event.preventDefault();
      const step = event.shiftKey ? 10 : 1;
      const moved = [rows, columns].map((size, axis) => Math.max(0, Math.min(cell[axis] + step * ARROWS[event.key][axis], size - 1)));
      reveal?.(...moved);
      show(moved);
    });
  };

  for (const table of all(".grid table")) {
    const [across, down] = all(".axis", table).map((heading) => heading.textContent);
    const rows = [...table.tBodies[0].rows];
    const headings = [...table.tHead.rows[1].cells].slice(1);
    const at = (row, column) => rows[row].cells[column + 1];
    explore(table.parentElement, {
      rows: rows.length,
      columns: headings.length,
      cellAt: ({ target }) => {
        const cell = target.closest("tbody td");
        return cell && [cell.parentElement.sectionRowIndex, cell.cellIndex - 1];
      },
      boxOf: (row, column) => at(row, column).getBoundingClientRect(),
      textOf: (row, column) => {
        const [cases, share, ...name] = [...at(row, column).children].map((part) => part.lastChild.textContent);
        const lines = [`${down}: ${rows[row].cells[0].textContent}`, `${across}: ${headings[column].textContent}`];
        return [...lines, `Cases: ${cases}${share ? ` (${share})` : ""}`, name.join(" ")].join("\n").trim();
      },
      reveal: (row, column) => {
        table.parentElement.style.scrollPaddingLeft = `${rows[row].cells[0].offsetWidth}px`;
        at(row, column).scrollIntoView({ block: "nearest", inline: "nearest" });
      },
    });
  }

  for (const figure of all("[data-squares]")) {
    const [[left, top, side], { down, across, names, cases }] = JSON.parse(figure.dataset.squares);
    const svg = figure.querySelector("svg");
    const boxOf = (row, column) => {
      const whole = svg.getBoundingClientRect();
      const scale = whole.width / svg.viewBox.baseVal.width;
      const step = side * scale / names.length;
      return { left: whole.left + left * scale + column * step, top: whole.top + top * scale + row * step, width: step, height: step };
    };
    figure.tabIndex = 0;
    figure.append(make("p", { className: "note hint", textContent: "Point at a square or tap it to name it, or use the arrow keys." }));
    explore(figure, {
      rows: names.length,
      columns: names.length,
      boxOf,
      cellAt: ({ clientX, clientY }) => {
        const first = boxOf(0, 0);
        const cell = [clientY - first.top, clientX - first.left].map((distance) => Math.floor(distance / first.width));
        return cell.every((place) => place >= 0 && place < names.length) ? cell : null;
      },
      textOf: (row, column) => `${down}: ${names[row]}\n${across}: ${names[column]}\nCases: ${cases[row].split("|")[column] || 0}`,
    });
  }

  // The folded tables sort by any column, and filter by name and model.
  const collator = new Intl.Collator("en", { numeric: true });
  const numberIn = (cell) => parseFloat(cell.firstChild.data.replaceAll(",", ""));
  for (const fold of all(".listing")) {
    const table = fold.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const [search, model, status] = ["input", "select", "[role=status]"].map((selector) => fold.querySelector(selector));
    const areExamples = table.matches(".examples");
    const searched = areExamples ? Infinity : model ? 2 : 1;
    fold.querySelector(".filters").hidden = false;
    fold.addEventListener("input", () => {
      const wanted = search.value.trim().toLowerCase();
      const chosen = model?.selectedIndex > 0 && model.selectedOptions[0].textContent.trim();
      for (const row of rows) {
        const texts = [...row.cells].slice(0, searched).map((cell) => cell.textContent.trim());
        const isFound = texts.some((text) => text.toLowerCase().includes(wanted));
        row.hidden = !isFound || (chosen && texts[1] !== chosen);
      }
      const shown = rows.filter((row) => !row.hidden).length;
      fold.classList.toggle("huge", shown > fold.dataset.mostSticky);
      // This is all that a printed page says of the filter.
      const filters = [wanted && `with “${search.value.trim()}”`, chosen && (areExamples ? `marked “${chosen}”` : `of ${chosen}`)].filter(Boolean);
      const counts = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
      status.textContent = filters.length ? `${counts}: those ${filters.join(", ")}` : "";
    });
    const first = table.tHead.rows[0].cells[0];
    new ResizeObserver(() => table.style.setProperty("--first", `${first.offsetWidth - 1}px`)).observe(first);
    all("thead th", table).forEach((heading, column) => {
      const button = make("button", { type: "button" });
      button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
      heading.append(button);
      heading.addEventListener("click", () => {
        const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        all("[aria-sort]", table).forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const isText = heading.classList.contains("text");
        const keyed = rows.map((row) => [isText ? row.cells[column].textContent : numberIn(row.cells[column]), row]);
        // A dash has no number, and comes last either way.
        keyed.sort(([a], [b]) => isText ? sign * collator.compare(a, b) : isNaN(a) - isNaN(b) || sign * (a - b) || 0);
        table.tBodies[0].replaceChildren();
        table.tBodies[0].append(...keyed.map(([, row]) => row));
      });
    });
  }
})();
