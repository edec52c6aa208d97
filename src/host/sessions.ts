// Making, changing, copying and deleting sessions.
import { configure, earlierMessage } from '../chat/inputs.ts';
import { newState } from '../chat/state.ts';
import { newId } from '../schema/ids.ts';
import type { Fork, NewSession, Session, SessionChange } from '../schema/session.ts';
import { eraseDiscarded } from '../store/blobs.ts';
import type { Database } from '../store/database.ts';
import { deliverOf } from '../store/deliveries.ts';
import { forkSession } from '../store/fork.ts';
import { deleteSession, getSession } from '../store/sessions.ts';
import { inParts, type SessionRef } from '../store/tables.ts';
import type { CheckDeliver } from './delivery/destinations.ts';
import type { Caller, Once } from './idempotency.ts';
import { liveSession } from './live-session.ts';
import type { Placement, Stage } from './placement/placement.ts';
import type { Teams } from './teams.ts';

export interface Sessions {
  create(caller: Caller, input: NewSession): Promise<Session>;
  change(ref: SessionRef, change: SessionChange): Promise<Session>;
  reset(caller: Caller, id: string): Promise<void>;
  fork(caller: Caller, id: string, fork: Fork): Promise<Session>;
  /** With `untouchedSince`, it is a 409 if the session has changed since then. */
  delete(ref: SessionRef, untouchedSince?: number): Promise<void>;
}

interface Parts {
  stage: Stage;
  placement: Placement;
  teams: Teams;
  once: Once;
  checkDeliver: CheckDeliver;
  /** Drops what tools hold for a session, and what is cached of deleted files. */
  forget(sessionId: string, fileIds: string[]): Promise<void>;
}

export function createSessions(
  { db, scrub }: Database,
  { stage, placement, teams, once, checkDeliver, forget }: Parts,
): Sessions {
  const nameOf = (team: unknown): string | null => (typeof team === 'string' ? team : null);

  return {
    async create(caller, { team: given, title, metadata, deliver, variables = {}, messages = [] }) {
      const { workspace } = caller;
      const id = await once<string>(caller, async (remember) => {
        const team = await teams.prepare(workspace, given, variables);
        const ref = { workspace, id: newId('ses') };
        const details = { title, metadata, deliver: deliver && checkDeliver(deliver) };
        const extras = { created: true, details, receipt: remember(ref.id, ref.id) } as const;
        // Nobody else knows of it yet, and it has nothing to run.
        const session = liveSession(ref, newState(ref.id), 0, stage);
        const entries = configure(session, team, nameOf(given), variables);
        await inParts(messages.length, async (from, to) => {
          entries.push(...messages.slice(from, to).map((message, at) => earlierMessage(session, message, from + at)));
        });
        await session.append(entries, extras);
        return ref.id;
      });
      return getSession(db, { workspace, id });
    },

    async change(ref, { team: given, ...details }) {
      const { variables } = await getSession(db, ref);
      details.deliver &&= checkDeliver(details.deliver, await deliverOf(db, ref));
      const team =
        given === undefined
          ? undefined
          : { team: await teams.prepare(ref.workspace, given, variables), name: nameOf(given) };
      await placement.send({ ref, caller: { workspace: ref.workspace }, command: { type: 'change', details, team } });
      return getSession(db, ref);
    },

    async reset(caller, id) {
      await placement.send({ ref: { workspace: caller.workspace, id }, caller, command: { type: 'reset' } });
      await forget(id, []);
    },

    async fork(caller, from, fork) {
      const { workspace } = caller;
      const id = await once<string>(caller, async (remember) => {
        const copy = newId('ses');
        await forkSession(db, { workspace, id: from }, copy, fork, remember(copy, copy));
        return copy;
      });
      return getSession(db, { workspace, id });
    },

    async delete(ref, untouchedSince) {
      const files = await placement.erase(ref, () => deleteSession(db, ref, untouchedSince));
      await Promise.all([eraseDiscarded({ db, scrub }), forget(ref.id, files)]);
    },
  };
}
