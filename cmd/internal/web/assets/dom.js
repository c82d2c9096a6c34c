// Building and updating the page. A string only ever becomes a text node or an attribute's value.

const $ = id => document.getElementById(id);

// Control characters that hide or reorder text are shown as their codes.
const visible = text => String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  c => `‹U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);

const present = items => items.flat(Infinity).filter(Boolean);
const asNode = item => item instanceof Node ? item : document.createTextNode(visible(item));

// h("div.a.b", {attributes}, children...) makes an element. The attributes may be left out.
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const el = tag === "svg" || tag === "path" ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (classes.length) el.setAttribute("class", classes.join(" ").trim());
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (value !== false && value != null) set(el, key, value === true ? "" : value);
    }
  }
  for (const child of present(children)) el.append(asNode(child));
  return el;
}

function set(el, name, value) {
  if (name === "style") el.style.cssText = value; // the content security policy forbids the style attribute
  else el.setAttribute(name, value);
}

// show updates a parent's children with as few changes as it can, so that focus, scroll, selected text
// and open sections are kept. Children with a data-key are matched by it.
function show(parent, ...children) {
  const keyed = new Map([...parent.children].filter(el => el.dataset.key).map(el => [el.dataset.key, el]));
  const wanted = present(children).map(asNode);
  const keys = new Set(wanted.map(node => node.dataset?.key));
  for (const [key, el] of keyed) if (!keys.has(key)) el.remove();
  let at = parent.firstChild;
  for (const node of wanted) {
    const key = node.dataset?.key;
    const old = key ? keyed.get(key) : at?.nodeName === node.nodeName && !at.dataset?.key && at;
    if (old && old === at) at = at.nextSibling;
    else parent.insertBefore(old || node, at);
    if (old) update(old, node);
  }
  while (at) {
    const rest = at.nextSibling;
    at.remove();
    at = rest;
  }
}

function update(old, node) {
  if (old.isEqualNode(node)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.textContent = node.textContent;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else set(old, name, value);
  }
  show(old, [...node.childNodes]);
}

