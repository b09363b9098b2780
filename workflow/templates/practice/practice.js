// Shows one variant at a time, and the verdict on each entry. The page stores and sends nothing.
const adviceByMisconception = JSON.parse(document.getElementById("advice").textContent);
const pictureUrls = JSON.parse(document.getElementById("pictures").textContent); // by name
const templates = [...document.querySelectorAll("template.variant")];
const variantSelect = document.getElementById("variant-select");
const variantContainer = document.getElementById("variant");
const variantElements = new Map(); // by number; each keeps its entries while another is shown

function describeResult({ verdict, number, misconception }, check) {
  switch (verdict) {
    case "correct":
      return "Correct.";
    case "blank":
      return check.kind === "choice" ? "Choose an option first." : "Type an answer first.";
    case "not a number":
      return "This could not be read as one number.";
    case "slip":
      return `This looks like a slip: ${misconception}. ${adviceByMisconception[misconception]}`;
  }
  if (check.kind !== "number") return `That is not the right ${check.kind === "row" ? "row" : "option"}.`;
  if (acceptsNumber(check, -number)) return "Its size is right, but its sign is not.";
  return `This is too ${number > check.value ? "high" : "low"}, by more than rounding explains.`;
}

function updateScore() {
  const correctCount = variantContainer.querySelectorAll('[data-verdict="correct"]').length;
  const questionCount = variantContainer.querySelectorAll(".question").length;
  document.getElementById("score").textContent = `${correctCount} of ${questionCount} correct.`;
}

function showVerdict(form, verdict, message) {
  form.dataset.verdict = verdict;
  form.querySelector(".verdict").textContent = message;
  const isInvalid = !["", "blank", "correct"].includes(verdict);
  form.querySelector('[type="text"], [role="radiogroup"]').setAttribute("aria-invalid", isInvalid);
  updateScore();
}

function checkQuestion(form) {
  const check = JSON.parse(form.dataset.check);
  const result = checkEntry(form.elements.entry.value, check);
  showVerdict(form, result.verdict, describeResult(result, check));
}

function createVariantElement(number) {
  const element = templates[number - 1].content.firstElementChild;
  for (const image of element.querySelectorAll('img[src^="picture-"]')) {
    image.src = pictureUrls[image.getAttribute("src")];
  }
  document.adoptNode(element);
  for (const link of element.querySelectorAll("a[download]")) {
    const fileName = `practice-${number}-${link.download}`;
    if (link.textContent === link.download) link.textContent = fileName;
    link.download = fileName;
  }
  for (const block of element.querySelectorAll(".wide, .math.block, pre code")) scrollObserver.observe(block);
  return element;
}

function showVariant(number) {
  if (!variantElements.has(number)) variantElements.set(number, createVariantElement(number));
  variantContainer.replaceChildren(variantElements.get(number));
  variantSelect.value = number;
  updateScore();
}

function getRequestedVariant() {
  const number = Number(location.hash.slice(1));
  return templates[number - 1] ? number : 1;
}

// The address holds the number, so that a reload, a bookmark and the Back button keep the variant.
addEventListener("hashchange", () => showVariant(getRequestedVariant()));
variantSelect.addEventListener("change", () => (location.hash = variantSelect.value));
document.getElementById("next-variant")?.addEventListener("click", () => {
  const number = (Number(variantSelect.value) % templates.length) + 1;
  history.pushState(null, "", `#${number}`);
  showVariant(number);
  variantContainer.querySelector("h2").focus();
});
variantContainer.addEventListener("submit", (event) => {
  event.preventDefault();
  checkQuestion(event.target);
});
variantContainer.addEventListener("input", (event) => showVerdict(event.target.form, "", ""));

showVariant(getRequestedVariant());
for (const element of document.querySelectorAll(".controls")) element.hidden = false;
