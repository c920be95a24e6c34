// The editor's commands go one at a time, so that a drag sends only as fast as the show follows.

const GAP_MS = 30;

export class Requests {
  #send;
  #waiting = []; // The first is on its way.

  constructor(send) {
    this.#send = send;
  }

  get isBusy() {
    return this.#waiting.length > 0;
  }

  /** Resolves to the reply. Further changes to a table join those that have not left yet. */
  ask(command) {
    const last = this.#waiting.length > 1 && this.#waiting.at(-1);
    if (last && isSameTable(last.command, command)) {
      Object.assign(last.command.changes, command.changes);
      return last.reply;
    }
    const request = { command };
    request.reply = new Promise((resolve) => (request.resolve = resolve));
    if (this.#waiting.push(request) === 1) this.#send(command);
    return request.reply;
  }

  answer(reply) {
    const [first] = this.#waiting;
    setTimeout(() => {
      if (!first || first !== this.#waiting[0]) return;
      this.#waiting.shift();
      if (this.isBusy) this.#send(this.#waiting[0].command);
      first.resolve(reply);
    }, GAP_MS);
  }

  abandon() {
    for (const { resolve } of this.#waiting.splice(0)) resolve({ mistake: "the show has gone" });
  }
}

function isSameTable(a, b) {
  const isNamed = a.id !== undefined || a.name !== undefined;
  const isSame = ["type", "id", "name", "revision"].every((key) => a[key] === b[key]);
  return isNamed && isSame && a.changes && b.changes;
}
