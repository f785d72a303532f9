// Every figure was computed in Python; this only copies the stored text into place.
(() => {
  const panel = document.getElementById("slider");
  const input = document.getElementById("cut-off");
  const back = panel.querySelector("button");
  const steps = JSON.parse(document.getElementById("slider-steps").textContent);
  const rings = panel.querySelectorAll("circle");
  const opening = steps[0].length - 1;
  const show = (position) => {
    const cutOffs = new Set();
    panel.querySelectorAll(".live").forEach((card, model) => {
      const [x, y, ...texts] = steps[model][position].split("|");
      rings[model]?.setAttribute("cx", x);
      rings[model]?.setAttribute("cy", y);
      card.querySelectorAll("[data-live]").forEach((cell, place) => { cell.textContent = texts[place]; });
      cutOffs.add(texts[0]);
    });
    const isInUse = position === opening;
    const text = (cutOffs.size > 1 ? "each model’s own" : [...cutOffs][0]) + (isInUse ? " (in use)" : "");
    panel.querySelector("output").textContent = text;
    input.setAttribute("aria-valuetext", cutOffs.size > 1 ? [...cutOffs].join(", ") : text);
    back.hidden = isInUse;
  };
  input.addEventListener("input", () => show(input.valueAsNumber));
  back.addEventListener("click", () => {
    input.value = input.defaultValue;
    input.focus();
    show(opening);
  });
  show(opening);
  panel.hidden = false;
})();
