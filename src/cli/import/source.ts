// A place in the file being imported. It knows whether it has been read, so that nothing is left out unannounced.
import { isObject, type JsonObject } from '../../schema/fields.ts';
import { type Fault, invalid, type Path, type Problem } from '../../schema/problem.ts';

export class Source {
  readonly value: unknown;
  readonly path: Path;
  readonly #children = new Map<string | number, Source>();
  readonly #notes = new Set<string>();
  #settled = false;

  constructor(value: unknown, path: Path = []) {
    this.value = value ?? undefined;
    this.path = path;
  }

  /** False for what is absent, null or empty. */
  get given(): boolean {
    return typeof this.value === 'object' ? Object.keys(this.value as object).length > 0 : (this.value ?? '') !== '';
  }

  at(key: string): Source {
    const fields = this.#as('an object', isObject) ?? {};
    return this.#child(key, Object.hasOwn(fields, key) ? fields[key] : undefined);
  }

  has(key: string): boolean {
    return isObject(this.value) && Object.hasOwn(this.value, key);
  }

  items(): Source[] {
    return (this.#as('a list', Array.isArray) ?? []).map((item, index) => this.#child(index, item));
  }

  entries(): [string, Source][] {
    return Object.keys(this.#as('an object', isObject) ?? {}).map((key) => [key, this.at(key)]);
  }

  /** Blank text counts as none. */
  text(): string | undefined {
    const text = this.settle().#as('text', (value) => typeof value === 'string');
    return text?.trim() ? text : undefined;
  }

  requiredText(): string {
    const text = this.text();
    if (text === undefined) throw this.fault('is required');
    return text;
  }

  number(): number | undefined {
    // Studio's forms save some numbers as they were typed.
    if (typeof this.value === 'string' && /^-?\d+(?:\.\d+)?$/.test(this.value)) return Number(this.text());
    return this.settle().#as('a number', (value) => typeof value === 'number');
  }

  requiredNumber(): number {
    const number = this.number();
    if (number === undefined) throw this.fault('is required');
    return number;
  }

  flag(): boolean | undefined {
    return this.settle().#as('true or false', (value) => typeof value === 'boolean');
  }

  object(): JsonObject | undefined {
    return this.settle().#as('an object', isObject);
  }

  /** Nothing more in it needs telling. */
  settle(): this {
    this.#settled = true;
    return this;
  }

  /** For fields that make no difference to how the team behaves. */
  ignore(...keys: string[]): void {
    for (const key of keys) this.at(key).settle();
  }

  /** For a field that needs telling only if it has another value than this. */
  ignoreIf(value: unknown): void {
    if (this.value === value) this.settle();
  }

  /** A note never holds a value from the file but a name, since any other may be a secret. */
  note(message: string): void {
    this.#notes.add(message);
  }

  /** Leaves it out, whole, and says why. */
  drop(why: string): undefined {
    if (this.given) this.settle().note(`Left out. ${why}`);
  }

  fault(message: string): Problem {
    return invalid([{ path: this.path, message }]);
  }

  /** The notes, and every field that nothing has read, in the file's order. */
  report(): Fault[] {
    const own = [...this.#notes].map((message) => ({ path: this.path, message }));
    const unread = (source: Source): Fault[] =>
      source.given && !this.#settled ? [{ path: source.path, message: 'Left out. Plenum has no such setting.' }] : [];
    if (this.value !== undefined && typeof this.value !== 'object') return [...own, ...unread(this)];
    const fields = new Map<string | number, unknown>(
      Array.isArray(this.value) ? this.value.entries() : Object.entries(this.value ?? {}),
    );
    const keys = this.#settled ? [] : [...new Set([...fields.keys(), ...this.#children.keys()])];
    return own.concat(
      keys.flatMap(
        (key) => this.#children.get(key)?.report() ?? unread(new Source(fields.get(key), [...this.path, key])),
      ),
    );
  }

  #child(key: string | number, value: unknown): Source {
    const child = this.#children.get(key) ?? new Source(value, [...this.path, key]);
    this.#children.set(key, child);
    return child;
  }

  #as<T>(kind: string, fits: (value: unknown) => value is T): T | undefined {
    if (this.value === undefined || fits(this.value)) return this.value;
    throw this.fault(`must be ${kind}`);
  }
}
