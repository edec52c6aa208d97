// In other scripts, words run on without spaces or take particles, so an edge cannot be asked for.
const LETTER = '[\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}\\d]';
/** The places inside a word or a number, each as what comes before it and what after. */
const INSIDE = [
  [LETTER, LETTER],
  ['\\d', '[.,]\\d'],
  ['\\d[.,]', '\\d'],
  // A sign or a leading point, but not the dash of a range or of a name.
  ['(?<![\\p{L}\\p{N}.%)-])[-.]', '\\d'],
];
const SPLITS = new RegExp(INSIDE.map(([before, after]) => `(?<=${before})(?=${after})`).join('|'), 'uy');
/** Normalising would make these part of what they follow: 4² would be 42. */
const RAISED = /[™℠]|(?<=\d)\p{No}/gu;

function folded(text: string): string {
  // Through upper case, so that ß is ss.
  const letters = text.replace(RAISED, ' $&').normalize('NFKC').toUpperCase().toLowerCase().normalize();
  return letters.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[−‐]/g, '-').replace(/\s+/g, ' ').trim();
}

/** Whatever the letter case, spacing or style of quotes, but not inside a longer word or number: 42 is not in 420. */
export function containsWords(text: string, words: string): boolean {
  const [whole, part] = [folded(text), folded(words)];
  function splitsAt(at: number): boolean {
    SPLITS.lastIndex = at;
    return SPLITS.test(whole);
  }
  for (let at = whole.indexOf(part); at >= 0 && part; at = whole.indexOf(part, at + 1)) {
    if (!splitsAt(at) && !splitsAt(at + part.length)) return true;
  }
  return false;
}
