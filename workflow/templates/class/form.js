// Validates the format of each entry, stores a draft, and saves the answer file. It has no key.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("answers");
  if (!form) return;
  // Not form.elements or form.dataset: a question of that name would shadow them.
  const getFormData = (name) => Element.prototype.getAttribute.call(form, `data-${name}`);
  const inputs = [...document.querySelectorAll("#answers [name]")];
  const statusElement = document.getElementById("status");
  const draftKey = JSON.stringify(["olslab", getFormData("class"), getFormData("edition"), getFormData("id")]);
  let isStorageAvailable = true;
  let lastSaveTime = 0;

  function collectAnswers() {
    const entries = new Map(inputs.map((input) => [input.name, ""]));
    for (const input of inputs) {
      if (input.type !== "radio" || input.checked) entries.set(input.name, input.value.trim());
    }
    return Object.fromEntries(entries);
  }

  function validateNumber(entry, decimals) {
    const match = /^[-+−–]?(?=[.,]?\d)\d*(?:[.,](\d*))?(?:e([-+]?\d+))?$/i.exec(entry);
    if (!match) return "Type one number, with no units or thousands marks.";
    if ((match[1] ?? "").length - (match[2] ?? 0) >= decimals) return "";
    return `Give ${decimals} decimal ${decimals === 1 ? "place" : "places"}.`;
  }

  function validateInput(input) {
    if (input.type === "textarea") input.nextElementSibling.textContent = input.value;
    if (!input.dataset.decimals) return;
    const entry = input.value.normalize("NFKC").trim();
    const isUpperBound = "allowsBound" in input.dataset && /^<\s*0?[.,]0001$/.test(entry);
    const hint = entry && !isUpperBound ? validateNumber(entry, Number(input.dataset.decimals)) : "";
    input.closest("p").querySelector(".hint").textContent = hint;
    input.setAttribute("aria-invalid", Boolean(hint));
  }

  function restoreEntries(entries) {
    for (const input of inputs) {
      const entry = Object.hasOwn(entries, input.name) ? entries[input.name] : "";
      if (input.type === "radio") input.checked = entry === input.value;
      else if (input.value.trim() !== entry) input.value = entry; // an assignment moves the caret
      validateInput(input);
    }
  }

  function accessStorage(action) {
    try {
      if (isStorageAvailable) action(localStorage);
    } catch {
      isStorageAvailable = false; // the stored draft is now stale, and must not replace the entries
    }
    if (!isStorageAvailable) {
      statusElement.textContent = "This browser keeps no draft, so save your answers before you leave.";
    }
  }

  function loadDraft() {
    accessStorage((storage) => {
      const draft = JSON.parse(storage.getItem(draftKey));
      if (draft) restoreEntries(draft);
    });
  }

  // Write only the changed entry: another tab may have changed the others.
  function updateDraft(questionId) {
    accessStorage((storage) => {
      const entries = collectAnswers();
      const draft = { ...entries, ...JSON.parse(storage.getItem(draftKey)), [questionId]: entries[questionId] };
      storage.setItem(draftKey, JSON.stringify(draft));
    });
  }

  // A browser renames a download whose name exists, and the page cannot read the new name. The
  // local time, to the second, makes each name unique.
  function buildFileName() {
    lastSaveTime = Math.max(Date.now(), lastSaveTime + 1000);
    const localTime = new Date(lastSaveTime - new Date().getTimezoneOffset() * 60_000).toISOString();
    const timestamp = `${localTime.slice(0, 10)}-${localTime.slice(11, 19).replaceAll(":", "")}`;
    return getFormData("file").replace(/\.json$/, `-${timestamp}.json`);
  }

  function saveAnswerFile() {
    loadDraft();
    const answerFile = {
      olslab: "answers",
      class: getFormData("class"),
      edition: getFormData("edition"),
      id: getFormData("id"),
      token: getFormData("token") || undefined,
      name: getFormData("name"),
      saved: new Date().toISOString(),
      answers: collectAnswers(),
    };
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([JSON.stringify(answerFile, null, 1)], { type: "application/json" }));
    link.download = buildFileName();
    link.click();

    inputs.forEach(validateInput);
    const entries = Object.values(answerFile.answers);
    const invalidCount = document.querySelectorAll('[aria-invalid="true"]').length;
    statusElement.textContent =
      `Hand in ${link.download} from your downloads. ` +
      `You have answered ${entries.filter(Boolean).length} of ${entries.length}.` +
      (invalidCount ? ` Look again at the ${invalidCount === 1 ? "box" : `${invalidCount} boxes`} with a note.` : "");
  }

  for (const input of inputs) {
    input.addEventListener("input", () => {
      statusElement.textContent = "You have changes that are not in a saved file yet.";
      updateDraft(input.name);
      // Do not flag a number while it is being typed.
      if (input.type === "textarea" || input.getAttribute("aria-invalid") === "true") validateInput(input);
    });
    input.addEventListener("change", () => validateInput(input));
  }
  document.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("save").addEventListener("click", saveAnswerFile);
  document.getElementById("clear").addEventListener("click", () => {
    if (!confirm("Remove your answers from this page and this browser?")) return;
    restoreEntries({});
    statusElement.textContent = "";
    accessStorage((storage) => storage.removeItem(draftKey));
  });
  addEventListener("storage", (event) => {
    if (event.key !== draftKey || !isStorageAvailable) return;
    if (event.newValue === null) restoreEntries({});
    loadDraft();
    statusElement.textContent = "Your answers were changed in another tab.";
  });
  // A suspended tab receives no storage events.
  addEventListener("pageshow", loadDraft);
  document.addEventListener("visibilitychange", () => document.hidden || loadDraft());
  loadDraft();
});
