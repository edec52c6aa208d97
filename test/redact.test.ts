import { expect, test } from 'vitest';
import { redact } from '../src/schema/redact.ts';

test('a secret that is not well-formed Unicode is hidden like any other', () => {
  expect(redact('key=ab\ud800cd, in a URL ab%EF%BF%BDcd', ['ab\ud800cd'])).toBe('key=[secret], in a URL [secret]');
});
