// Who may call. Once there is a key, whoever has one. Until then, only programs and pages on this machine.
import type { FastifyRequest } from 'fastify';
import { type Access, type Grant, isToken } from '../host/access.ts';
import { type Ability, DEFAULT_WORKSPACE } from '../schema/access.ts';
import { Problem } from '../schema/problem.ts';
import { isLoopback, type Settings } from '../schema/settings/config.ts';

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

/** Tells other sites' pages, names that were re-pointed at this machine, and proxies that would expose it. */
export function signOfOtherSite(
  { headers, hostname, host }: FastifyRequest,
  { corsOrigins }: Settings,
): string | undefined {
  if (PROXY_HEADERS.some((name) => name in headers)) return 'this request came through a proxy. Set PLENUM_API_KEY.';
  if (!isLoopback(hostname)) return 'this request is for another host name. Use localhost, or set PLENUM_API_KEY.';
  const { origin } = headers;
  if (origin === undefined || origin === `http://${host}` || corsOrigins.includes(origin)) return undefined;
  return "this request is from another site's page. Add its origin to PLENUM_CORS_ORIGINS.";
}

/** Throws a 401 or a 403 unless the request may use its route. */
export async function authorize(request: FastifyRequest, access: Access): Promise<Grant> {
  const query = request.query as { token?: unknown };
  const inQuery = query.token === undefined ? undefined : String(query.token);
  delete query.token;
  // Addresses end up in histories and proxies' logs, which is no place for a key.
  if (inQuery !== undefined && !isToken(inQuery))
    throw unauthorized('`?token=` takes a session token, and never an API key.');
  const secret = inQuery ?? /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!(secret && isToken(secret)) && (await access.isOpen())) return { workspace: DEFAULT_WORKSPACE, keyless: true };
  if (!secret) throw unauthorized('Send the API key, as the header "Authorization: Bearer <key>".');

  const grant = await access.grantOf(secret);
  if (!grant)
    throw unauthorized(isToken(secret) ? 'That token has expired or been revoked.' : 'That API key is not valid.');
  if (!grant.token) return grant;
  const needed = request.routeOptions.config.token;
  if (!needed || (request.params as { id?: string }).id !== grant.token.sessionId) {
    throw forbidden('A session token serves only for taking part in its own session.');
  }
  if (needed !== 'any') demand(grant, needed);
  return grant;
}

export function demand({ token }: Grant, ability: Ability): void {
  if (token && !token.can.includes(ability)) throw forbidden(`This token cannot ${ability}.`);
}

export function forbidden(detail: string): Problem {
  return new Problem(403, 'forbidden', detail);
}

function unauthorized(detail: string): Problem {
  return new Problem(401, 'unauthorized', detail);
}
