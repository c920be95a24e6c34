// Text reaches the page only through textContent, so a name from outside can never be markup.

const MOST_NOTICES = 12;

/** The page's clock. Unlike its frames, it runs on in a hidden tab. */
export const seconds = () => performance.now() / 1000;

export const find = (id) => document.getElementById(id);

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Writing the same text again would still cost a layout. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** The style sheet times a notice, so that it waits for as long as it is out of sight. */
export function notify(text) {
  const board = find("notice");
  const notice = element("p", "", text);
  notice.onanimationend = () => notice.remove();
  [...board.children].find(({ textContent }) => textContent === text)?.remove();
  board.append(notice);
  if (board.children.length > MOST_NOTICES) board.firstChild.remove();
}
