// A submission's form has a box for each class, where the API takes CLASS=VALUE.
for (const form of document.querySelectorAll("form.submission")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const { dataset, value } of form.querySelectorAll("[data-option]")) {
      if (value.trim()) formData.append(dataset.option, `${dataset.class}=${value}`);
    }
  });
}
