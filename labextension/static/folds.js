// An untrusted notebook loses the attributes that fold what markup.details writes. This stands in.
export function foldUntrustedOutputs() {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = ".clnb-folded:not([onclick]) + div { display: none }";
  document.addEventListener("click", ({ target }) => {
    const summary = target.closest?.(".clnb-fold:not([onclick])");
    if (summary) summary.firstChild.textContent = summary.classList.toggle("clnb-folded") ? "▸" : "▾";
  });
}
