/** Hides each of `secrets`, as it is and in the encodings in which a server is likely to echo it. */
export function redact(text: string, secrets: string[]): string {
  return secrets
    .flatMap((secret) => [secret, secret.replace(/^(?:Bearer|Basic|Token) +/i, '')])
    .flatMap(spellings)
    .filter((spelling) => spelling !== '')
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, spelling) => hidden.replaceAll(spelling, '[secret]'), text);
}

function spellings(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [
    secret,
    inJson,
    inJson.replaceAll('/', '\\/'),
    encodeURIComponent(secret.toWellFormed()),
    Buffer.from(secret).toString('base64'),
  ];
}
