// What the pages do better with a script. Each of them also works without it.
"use strict";

// The panel of evidence: Escape closes it, and focus and scroll go back to the number.
let opener = null;

document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (link?.closest(".report")) {
    opener = { link, top: link.getBoundingClientRect().top };
  } else if (link?.matches(".close") && opener) {
    event.preventDefault();
    location.replace(link.hash);
    opener.link.focus({ preventScroll: true });
    scrollBy(0, opener.link.getBoundingClientRect().top - opener.top);
    opener = null;
  }
});

document.addEventListener("keydown", event => {
  if (event.key === "Escape") {
    document.querySelector(".evidence :target .close")?.click();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    document.querySelector("button[name=run]")?.click();
  }
});

// A question under way: its steps and its time are fetched each second, and the page is loaded anew when it has ended.
async function follow(working) {
  try {
    const response = await fetch(location.pathname + "?progress");
    const now = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("working");
    if (!now && response.status < 500) {
      location.reload();
      return;
    }
    const steps = working.querySelector(".steps");
    steps.append(...[...now.querySelectorAll(".steps li")].slice(steps.children.length));
    working.querySelector(".elapsed").textContent = now.querySelector(".elapsed").textContent;
    working.querySelector(".offline").hidden = true;
  } catch {
    working.querySelector(".offline").hidden = false;
  }
  setTimeout(follow, 1000, working);
}

const working = document.getElementById("working");
if (working) {
  setTimeout(follow, 500, working);
}

// The SQL goes into the address, so that Back and Reload return to it and send nothing again.
const editor = document.getElementById("editor");
if (editor) {
  const remember = () => {
    const address = "/sql?" + new URLSearchParams(new FormData(editor));
    history.replaceState(null, "", address.length < 30000 ? address : "/sql");
  };
  editor.addEventListener("submit", remember);
  if (editor.elements.sql.value) {
    remember();
  }
}

// A replay is shown in answer to a form, which Back must not send again.
if (location.pathname.endsWith("/replay")) {
  history.replaceState(null, "", location.href);
}

// SQL that is too long for the cookie of a sign-on waits in this tab.
document.getElementById("signon")?.addEventListener("click", () => {
  sessionStorage.setItem("sql", new URLSearchParams(document.querySelector("[name=next]").value.split("?")[1]).get("sql") ?? "");
});
if (editor) {
  editor.elements.sql.value ||= sessionStorage.getItem("sql") ?? "";
  sessionStorage.removeItem("sql");
}
