import { graphUrl } from "../kit/address.js";
import { randomId, request } from "../kit/api.js";
import { token } from "../kit/session.js";
import { Store } from "../kit/store.js";
import { outbox, post, unsent } from "./outbox.js";

// Enough to type through a slow reply, and few enough that new labels still steer what comes.
const HELD = 5;
const [TICK_MILLISECONDS, RENEWAL_MILLISECONDS, PATIENCE_MILLISECONDS] = [3000, 60_000, 20_000];

/**
 * @typedef {Api["LeasedItem"] & {near?: Api["Neighbourhood"], note?: string, sawGuess?: boolean,
 *   isUndone?: boolean, isTaken?: boolean}} Item
 * @typedef {{answer?: Api["AnswerKind"], label?: string}} Choice
 * @typedef {{item: Item, choice: Choice}} Answered
 */

/** The items that one window holds. An answer moves on at once, and the server catches up. */
export class Desk {
  /** @type {Store<{items: Item[], answered: Answered[], ordered?: boolean,
   *   isExhausted?: boolean, error?: Error}>} */
  state = new Store({
    items: /** @type {Item[]} */ ([]),
    answered: /** @type {Answered[]} */ ([]),
  });
  #id = randomId();
  // Kept, so that the items can be given back after signing out.
  #secret = token.value?.secret;
  #closing = new AbortController();
  #isAsking = false;
  #isDue = false;
  #wantsSkipped = false;
  #moves = 0;
  #askedAt = 0;
  #activeAt = 0;

  /**
   * @param {Graph} graph
   * @param {Partial<Api["LeaseRequest"]>} ordering
   * @param {Desk} [previous] whose answers can still be undone
   */
  constructor(graph, ordering, previous) {
    this.#set({ answered: previous?.state.value.answered ?? [] });
    this.graph = graph;
    this.ordering = ordering;
  }

  /** Returns the function that closes it. */
  open() {
    const { signal } = this.#closing;
    const timer = setInterval(() => this.#tick(), TICK_MILLISECONDS);
    const stopListening = outbox.listen(() => this.#isDue && this.#topUp());
    for (const type of ["keydown", "pointermove", "wheel", "focus"]) {
      addEventListener(type, () => (this.#activeAt = Date.now()), { signal });
    }
    addEventListener("pagehide", () => this.#giveBack(), { signal });
    this.#topUp();
    return () => {
      this.#closing.abort();
      clearInterval(timer);
      stopListening();
      if (!this.#isAsking) this.#giveBack();
    };
  }

  #giveBack() {
    this.#lease({ count: 0 }, { keepalive: true, secret: this.#secret }).catch(() => {});
  }

  /** @param {Choice} choice @param {number} seconds */
  answer(choice, seconds) {
    const { items, answered } = this.state.value;
    const [item, ...rest] = items;
    item.sawGuess ||= Boolean(this.ordering.class);
    const { node, text_version, note, sawGuess: saw_guess } = item;
    post(graphUrl(this.graph, "/votes"), {
      ...choice,
      node,
      text_version,
      note,
      seconds,
      saw_guess,
    });
    this.#move({ items: rest, answered: [...answered, { item, choice }] });
  }

  undo() {
    const { items, answered } = this.state.value;
    const item = answered.at(-1)?.item;
    if (!item) return;
    post(graphUrl(this.graph, "/votes/withdraw"), { node: item.node });
    const others = items.filter(({ node }) => node !== item.node);
    this.#move({
      items: [Object.assign(item, { isUndone: true }), ...others],
      answered: answered.slice(0, -1),
    });
  }

  recallSkipped() {
    this.#wantsSkipped = true;
    this.#topUp();
  }

  /** @param {Item} item @param {Partial<Item>} changes */
  amend(item, changes) {
    Object.assign(item, changes);
    this.#set({});
  }

  /** @param {Partial<typeof this.state.value>} changes */
  #set(changes) {
    this.state.set({ ...this.state.value, ...changes });
  }

  /** @param {Partial<typeof this.state.value>} changes */
  #move(changes) {
    this.#moves += 1;
    this.#set(changes);
    this.#topUp();
  }

  /** Leases are renewed only while somebody is there, so those of a forgotten window run out. */
  #tick() {
    const { items, error } = this.state.value;
    const isOld = Date.now() - this.#askedAt > RENEWAL_MILLISECONDS;
    const isLacking = !document.hidden && (error || !items.length);
    if (isLacking || (isOld && this.#activeAt > this.#askedAt)) this.#topUp();
  }

  async #topUp() {
    // The server would hand back the items whose answers it has yet to get.
    this.#isDue = this.#isAsking || unsent().length > 0;
    if (this.#isDue) return;
    const [moves, answeredBefore] = [this.#moves, this.state.value.answered.length];
    [this.#isAsking, this.#askedAt] = [true, Date.now()];
    try {
      const nodes = this.state.value.items.slice(0, HELD).map(({ node }) => node);
      const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
      const wish = { ...this.ordering, count: HELD, nodes, skipped: this.#wantsSkipped };
      this.#wantsSkipped = false;
      const leases = await this.#lease(wish, { signal });
      this.#take(leases, this.state.value.answered.slice(answeredBefore), moves === this.#moves);
    } catch (error) {
      this.#set({ error: /** @type {Error} */ (error) });
    }
    this.#isAsking = false;
    if (this.#closing.signal.aborted) this.#giveBack();
    else if (this.#isDue) this.#topUp();
  }

  /**
   * @param {Api["Leases"]} leases
   * @param {Answered[]} since what was answered while they were on their way
   * @param {boolean} isCurrent whether nothing has moved since they were asked for
   */
  #take({ items: leased, ordered }, since, isCurrent) {
    const held = this.state.value.items;
    /** @param {Item} one @param {Item} other */
    const isSame = (one, other) =>
      one.node === other.node && one.text_version === other.text_version;
    // What is being read never changes under a finger that is about to answer it.
    const staying = held.filter((item, position) => position === 0 || item.isUndone);
    for (const item of isCurrent ? staying.slice(0, HELD) : []) {
      item.isTaken = !leased.some((other) => isSame(item, other));
    }
    const known = new Set([...staying, ...since.map(({ item }) => item)].map(({ node }) => node));
    const coming = leased
      .filter(({ node }) => !known.has(node))
      .map((item) => held.find((other) => isSame(item, other)) ?? this.#withNeighbours(item));
    this.#set({
      items: [...staying, ...coming],
      ordered,
      isExhausted: !leased.length,
      error: undefined,
    });
  }

  /** @param {Item} item */
  #withNeighbours(item) {
    const url = graphUrl(this.graph, "/neighbours", { node: item.node });
    const load = () =>
      request("GET", url).then(
        (near) => this.amend(item, { near }),
        (error) =>
          error.isPassing && !this.#closing.signal.aborted && setTimeout(load, TICK_MILLISECONDS),
      );
    load();
    return item;
  }

  /**
   * @param {Partial<Api["LeaseRequest"]>} body
   * @param {import("../kit/api.js").Options} [options]
   * @returns {Promise<Api["Leases"]>}
   */
  #lease(body, options) {
    return request("POST", graphUrl(this.graph, "/leases"), { ...body, desk: this.#id }, options);
  }
}
