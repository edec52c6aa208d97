// Fields that hold credentials are never read. This catches a credential that also stands where text is copied.
import { isObject } from '../../schema/fields.ts';
import type { Fault, Path } from '../../schema/problem.ts';
import { redact } from '../../schema/redact.ts';

const NAMES_A_SECRET = /(?:key|token|auth|authorization|cookie)$|credential|passw|secret/i;
/** Not pydantic's mask, nor a word that stands in for a key, such as "placeholder". */
const isLongEnough = (value: string): boolean => /\w/.test(value) && value.length >= (/\d/.test(value) ? 8 : 12);
/** The forms of well-known keys, and the credentials in an address. */
const SECRET_FORMS = [
  /\b(?:sk|gh[pousr]|github_pat|xox[abp]|hf)[-_](?=[\w-]{0,200}\d)[\w-]{20,}/g,
  /\b(?:AIza[\w-]{35}|AKIA[A-Z\d]{16})/g,
  /(?<=\bBearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}/g,
  /(?<=:\/\/[^\s/:@]{1,100}:)[^\s/@]{1,200}(?=@)/g,
  /(?<=[?&][\w-]{0,30}(?:key|token|secret|password|sig|signature)=)[\w.~%+/-]{8,}/gi,
];

/** For a part of an address, where a webhook or a bot keeps its token. */
export function looksLikeKey(part: string): boolean {
  const fixed = part.replace(/\{\w*\}/g, '');
  const mixed = /\d/.test(fixed) && /[A-Za-z]\d+[A-Za-z]|\d{9}|[A-Z].*[A-Z].*[A-Z]|[\da-f]{12}/.test(fixed);
  return (fixed.length >= 12 && mixed) || /[A-Za-z\d]{24}/.test(fixed);
}

export function secretsIn(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return NAMES_A_SECRET.test(key) && isLongEnough(value) ? [value.toWellFormed()] : [];
  if (typeof value !== 'object' || value === null) return [];
  // A JSON Schema's default belongs to the property around it.
  return Object.entries(value).flatMap(([inner, child]) =>
    secretsIn(child, inner === 'default' || inner === 'const' ? key : inner),
  );
}

function withoutSecrets(text: string, secrets: string[]): string {
  return SECRET_FORMS.reduce((rest, form) => rest.replace(form, '[secret]'), redact(text, secrets));
}

/** Gives a copy with every secret hidden, and adds the places to `hidden`. */
export function scrubbed(value: unknown, secrets: string[], hidden: Fault[], path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => scrubbed(item, secrets, hidden, [...path, index]));
  if (isObject(value)) {
    const fields = Object.entries(value).filter(([, child]) => child !== undefined);
    return Object.fromEntries(fields.map(([key, child]) => [key, scrubbed(child, secrets, hidden, [...path, key])]));
  }
  if (typeof value !== 'string') return value;
  const text = withoutSecrets(value, secrets);
  if (text !== value) hidden.push({ path, message: 'A credential is replaced by "[secret]", here in the new team.' });
  return text;
}
