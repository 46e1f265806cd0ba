// Every download follows what the form shows, whether or not Apply has been pressed.
const choices = document.getElementById("choices");

function followChoices() {
  const chosen = new FormData(choices);
  choices.elements.to.setCustomValidity(chosen.get("to") && chosen.get("from") > chosen.get("to") ? "To must not be earlier than From." : "");
  for (const link of document.querySelectorAll("a[data-takes]")) {
    const takes = Object.entries(JSON.parse(link.dataset.takes));
    const parameters = new URLSearchParams(link.search);
    for (const [, parameter] of takes) parameters.delete(parameter);
    for (const [field, parameter] of takes) for (const value of chosen.getAll(field)) if (value) parameters.append(parameter, value);
    link.search = parameters;
  }
  for (const copy of document.querySelectorAll("[data-copies]")) copy.value = chosen.get(copy.dataset.copies);
}

document.addEventListener("input", followChoices);
followChoices();

// A date that is half typed reads as none, which would quietly export every date.
for (const control of document.querySelectorAll("a[data-takes], form.submission button")) {
  control.addEventListener("click", (event) => {
    if (choices.reportValidity()) return;
    event.preventDefault();
    event.stopPropagation();
  });
}
