// Other frameworks allow names that Plenum reserves, or cannot tell apart.
import { END, foldName, USER } from '../../chat/names.ts';
import { LIMITS } from '../../schema/limits.ts';
import { quote } from '../../schema/problem.ts';
import type { Source } from './source.ts';

/** From each participant's name in the file to its name in the team. */
export type Names = Map<string, string>;

/** A name that needs no change keeps it, whatever comes before it. */
export function namesFor(sources: Source[], alsoReserved: string[] = []): Names {
  const extra = sources[LIMITS.participants];
  if (extra) throw extra.fault(`a team may have ${LIMITS.participants} participants at most`);
  const reserved = [END, USER, '', ...alsoReserved].map(foldName);
  const taken = new Set(reserved);
  const names: Names = new Map();
  const claim = (name: string, as: string): boolean => {
    if (taken.has(foldName(as)) || as.length > LIMITS.nameChars) return false;
    taken.add(foldName(as));
    names.set(name, as);
    return true;
  };
  for (const source of sources) claim(source.requiredText(), source.requiredText().trim());
  for (const source of sources) {
    const name = source.requiredText();
    if (names.has(name)) continue;
    const stem = (reserved.includes(foldName(name)) ? `the_${name}` : name).trim().slice(0, LIMITS.nameChars - 4);
    for (let serial = 1; !claim(name, serial === 1 ? stem : `${stem}_${serial}`); serial++);
    source.note(
      `${quote(name)} is now ${quote(names.get(name) ?? '')}, as it is reserved, too long or too like another name. Change any instructions that use it.`,
    );
  }
  return names;
}
