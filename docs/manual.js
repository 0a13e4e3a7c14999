// The search takes a leading dash for "without this word", so a flag is sought without its dashes.
document.querySelector("[data-md-component=search-query]").addEventListener("input", ({ target }) => {
  const plain = target.value.replace(/(^|\s)--/g, "$1");
  if (plain !== target.value) target.value = plain;
});
