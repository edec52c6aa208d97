import { randomInt } from 'node:crypto';

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

export function randomText(length: number): string {
  let text = '';
  while (text.length < length) text += ALPHABET[randomInt(ALPHABET.length)];
  return text;
}

export function newId(kind: 'ses' | 'run' | 'msg' | 'file' | 'sch' | 'fir' | 'dlv'): string {
  return `${kind}_${randomText(kind === 'run' || kind === 'msg' ? 12 : 16)}`;
}
