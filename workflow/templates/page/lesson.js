for (const code of document.querySelectorAll("code.language-python, code.language-r")) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "copy", textContent: "Copy", ariaLive: "polite" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard access.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  code.before(button);
}

const contents = document.querySelector(".sidebar details");
contents?.querySelector("nav").addEventListener("click", () => (contents.open = false));

try {
  for (const input of document.querySelectorAll(".language-switch input")) {
    if (input.value === localStorage.getItem("olslab-language")) input.checked = true;
    input.addEventListener("change", () => localStorage.setItem("olslab-language", input.value));
  }
} catch {
  // With storage disabled, the choice applies to this page only.
}
