// The WebSocket, which comes back by itself for as long as the page is open.

const PROTOCOL = 1;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 2000;
const DRAIN_MS = 10;

export class Connection {
  #socket;
  #retry = FIRST_RETRY_MS;

  constructor(token, { onMessage, onLoss }) {
    const address = new URL("ws", location);
    address.protocol = address.protocol.replace("http", "ws");
    if (token) address.searchParams.set("token", token);

    const open = () => {
      this.#socket = new WebSocket(address);
      this.#socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        // The server was upgraded while the page was open, and has a page to match.
        if (message.type === "hello" && message.protocol !== PROTOCOL) return location.reload();
        this.#retry = FIRST_RETRY_MS;
        onMessage(message);
      };
      this.#socket.onclose = () => {
        onLoss();
        setTimeout(open, this.#retry);
        this.#retry = Math.min(2 * this.#retry, SLOWEST_RETRY_MS);
      };
    };
    open();
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Waits until all that was sent has left. A WebSocket has no event for that. */
  async drain() {
    while (this.isOpen && this.#socket.bufferedAmount) {
      await new Promise((resume) => setTimeout(resume, DRAIN_MS));
    }
  }

  /** A command or a part of a file. Nothing is queued: a late note is worse than none. */
  send(command) {
    if (!this.isOpen) return;
    this.#socket.send(command instanceof ArrayBuffer ? command : JSON.stringify(command));
  }
}
