// Separates <think> blocks from a reply's text as it streams, wherever the chunks happen to break.
import type { Live } from './model.ts';

const OPEN = '<think>';
const CLOSE = '</think>';
const TAG = /<\/?think>/;
// What comes before a tag that is being talked about: an opening quote, bracket or emphasis, or the middle of a sentence.
const QUOTING = /(?:^|[\s:,([{])["'“‘「*_([]+$/;
const MID_SENTENCE = /[\p{L},:] $/u;
const RECENT_CHARS = 8;

export interface ReplyText {
  write(chunk: string): void;
  /** For reasoning that the provider has already set apart. */
  think(chunk: string): void;
  /** Lets go of what was held back, and gives the text. */
  end(): string;
  /** Characters of text and reasoning so far. */
  size(): number;
  all(): string;
}

export function replyText(live: Live | undefined): ReplyText {
  // The text is in two parts, since reading the whole at each tag would take quadratic time.
  let beforeTag = '';
  let sinceTag = '';
  let length = 0;
  let reasoning = '';
  // What may be the start of a tag, or space that may turn out to lead nowhere.
  let held = '';
  let thinking = false;
  let sawTag = false;
  let skipSpace = false;
  let recent = '';
  // The open block so far, if it followed words on the same line.
  let aside: string | undefined;
  const code = { fence: '', inline: false };

  function think(chunk: string): void {
    if (!chunk) return;
    reasoning += chunk;
    live?.reasoning(chunk);
  }

  function say(chunk: string): void {
    if (aside !== undefined) aside += chunk;
    if (thinking) return void think(chunk);
    const piece = skipSpace ? chunk.trimStart() : length ? chunk : chunk.replace(/^\s*\n/, '');
    if (!piece || (!length && !piece.trim())) return;
    skipSpace = false;
    length += piece.length;
    sinceTag += piece;
    live?.text(piece);
  }

  function catchUp(): void {
    for (const { 0: found, 1: mark = found } of sinceTag.matchAll(/`+|^ {0,3}(~{3,})|\n/gm)) {
      if (mark.length >= 3) code.fence = code.fence && mark.startsWith(code.fence) ? '' : code.fence || mark;
      code.inline = mark !== '\n' && mark.length < 3 && !code.inline;
    }
    recent = (recent + sinceTag).slice(-RECENT_CHARS);
    beforeTag += sinceTag;
    sinceTag = '';
  }

  function isText(tag: string): boolean {
    if (thinking) return tag === OPEN;
    catchUp();
    if (code.fence || code.inline) return true;
    if (tag === CLOSE) return sawTag || recent.endsWith(' ') || QUOTING.test(recent);
    const mentioned = MID_SENTENCE.test(recent) || QUOTING.test(recent);
    sawTag ||= mentioned;
    return mentioned;
  }

  function onTag(tag: string): void {
    if (isText(tag)) return void say(tag);
    if (tag === CLOSE && !thinking) {
      // Some templates open the block themselves, so that all before its end was reasoning.
      live?.restart();
      think(beforeTag);
      beforeTag = '';
      length = 0;
      recent = '';
    }
    aside = tag === OPEN && /\S[ \t]*$/.test(recent) ? OPEN : undefined;
    sawTag = true;
    thinking = tag === OPEN;
    skipSpace = !thinking;
  }

  function write(chunk: string): void {
    if (!held && length && !chunk.includes('<')) return void say(chunk);
    let rest = held + chunk;
    for (let found = TAG.exec(rest); found; found = TAG.exec(rest)) {
      say(rest.slice(0, found.index));
      onTag(found[0]);
      rest = rest.slice(found.index + found[0].length);
    }
    const tail = rest.slice(Math.max(0, rest.lastIndexOf('<')));
    held = OPEN.startsWith(tail) || CLOSE.startsWith(tail) ? tail : '';
    const before = rest.slice(0, rest.length - held.length);
    if (!thinking && !length && !before.trim() && rest.length < 1000) held = rest;
    else say(before);
  }

  return {
    write,
    think,
    end() {
      say(held);
      held = '';
      // A tag that follows words and is never closed opened no block, and must not swallow the rest of the reply.
      if (aside !== undefined) {
        const rest = aside;
        aside = undefined;
        thinking = false;
        say(rest);
      }
      return beforeTag + sinceTag;
    },
    size: () => length + reasoning.length,
    all: () => reasoning + beforeTag + sinceTag,
  };
}
