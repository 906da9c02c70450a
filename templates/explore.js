(() => {
  const form = document.getElementById("explore");
  const sliders = form.querySelectorAll("input");
  const [volume, cost] = sliders;
  const { pieces, views } = JSON.parse(document.getElementById("views").textContent);

  // The page's own block and chart are never touched, so they are what prints.
  const triedTop = document.createElement("div");
  const triedBars = document.createElement("div");
  triedTop.className = triedBars.className = "tried";
  const ownTop = document.querySelector("main > .top");
  (document.querySelector("main > .bars") ?? ownTop).after(triedBars);
  ownTop.after(triedTop);

  const markup = (numbers = []) => numbers.map((number) => pieces[number]).join("");

  function show() {
    for (const slider of sliders) {
      const text = JSON.parse(slider.dataset.steps)[slider.value];
      slider.setAttribute("aria-valuetext", text);
      slider.previousElementSibling.textContent = text;
    }
    const view = views[volume.valueAsNumber * (Number(cost.max) + 1) + cost.valueAsNumber];
    document.body.classList.toggle("exploring", view !== null);
    form.classList.toggle("changed", Boolean(view?.changed));
    form.querySelector(".answer").textContent = view?.answer ?? "";
    triedTop.innerHTML = markup(view?.top);
    triedBars.innerHTML = markup(view?.bars);
  }

  form.addEventListener("input", show);
  form.querySelector("button").addEventListener("click", () => {
    for (const slider of sliders) slider.value = slider.defaultValue;
    show();
    // The button has gone, and must not take the keyboard's place with it.
    form.querySelector("label:not([hidden]) input").focus();
  });
  form.hidden = false;
  show();
})();
