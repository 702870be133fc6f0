// Keeps the board current, and sends what a person settles. The server renders and escapes all markup.

const RETRY_MS = 1000;
const NOTICE_MS = 6000;

const main = /** @type {HTMLElement} */ (document.querySelector('main'));
const link = /** @type {HTMLElement} */ (document.getElementById('link'));
const notice = /** @type {HTMLElement} */ (document.getElementById('notice'));
const title = document.title;
let noticeTimer = 0;

/** Moves the token out of the address, where a screenshot or a copied link would show it. */
function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!token) return;
  localStorage.setItem('token', token);
  history.replaceState(null, '', location.pathname);
}

/**
 * What makes two nodes the same one in two frames.
 * @param {Node} node
 */
function identity(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

/**
 * Makes `node` like `wanted` with few changes, so that focus, scrolling, typed text and open details survive.
 * @param {Node} node
 * @param {Node} wanted
 */
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (!(node instanceof Element && wanted instanceof Element)) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== 'open' && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  const spare = Map.groupBy(node.childNodes, identity);
  const children = [...wanted.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = node.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

/** @param {string} markup */
function show(markup) {
  const frame = document.createElement('template');
  frame.innerHTML = markup;
  const focused = document.activeElement;
  morph(main, /** @type {Element} */ (frame.content.firstElementChild));
  // An element that moved has lost the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {boolean} isLive */
function showState(isLive) {
  const state = isLive ? 'live' : 'offline, retrying';
  if (link.textContent !== state) link.textContent = state;
  link.className = `pill ${isLive ? 'good' : 'bad'}`;
  const waiting = Number(document.getElementById('to-settle')?.textContent ?? 0);
  document.title = waiting > 0 ? `(${waiting}) ${title}` : title;
}

async function follow() {
  for (let isLive = true; ; ) {
    showState(isLive);
    try {
      // After a break, an empty version gets an answer at once.
      const response = await fetch(`/news?version=${isLive ? main.dataset.version : ''}`);
      if (response.status === 200) show(await response.text());
      isLive = response.ok;
    } catch {
      isLive = false;
    }
    if (!isLive) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * @param {string} text
 * @param {'good' | 'bad'} tone
 */
function announce(text, tone) {
  notice.textContent = text;
  notice.className = tone;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_MS);
}

/** @param {SubmitEvent} event */
async function settle(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  button.disabled = true;
  try {
    const response = await fetch('/settle', {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${localStorage.getItem('token')}` },
      body: JSON.stringify({ id: form.dataset.catch, outcome: new FormData(form).get('outcome') ?? button.value }),
    });
    if (response.ok) return announce('Settled. Both agents will hear it.', 'good');
    announce(await response.text(), 'bad');
  } catch {
    announce('Nothing was sent: the board is not running.', 'bad');
  }
  button.disabled = false;
}

/**
 * A link between two lanes leads to its catch, unfolded.
 * @param {MouseEvent} event
 */
function unfold(event) {
  const target = event.target instanceof Element && event.target.closest('.link')?.getAttribute('href');
  const found = target && document.getElementById(target.slice(1));
  if (found instanceof HTMLDetailsElement) found.open = true;
}

keepToken();
addEventListener('hashchange', keepToken);
main.addEventListener('submit', settle);
main.addEventListener('click', unfold);
follow();
