import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import type { Browser } from 'playwright-core';
import type { BrowserSettings } from '../../schema/settings/browser.ts';
import { causeOf } from '../failure.ts';
import { startProxy } from './proxy.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
const INHERITED_VARIABLES = ['PATH', 'HOME', 'LANG', 'TZ', 'TMPDIR', 'SYSTEMROOT'];

/** Each closes a way around the proxy, which carries only TCP. */
const NO_DIRECT_TRAFFIC = [
  '--disable-quic',
  // Chromium reads the first of these, and its headless shell the second.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1',
];

/** Otherwise each form's shape is sent to Google. `--disable-features` would replace Playwright's own list. */
const NO_AUTOFILL_SERVER = '--autofill-server-url=data:,';

/** Without it, Chromium reaches loopback and link-local addresses directly. */
export const BYPASS_NOTHING = '<-loopback>';

/** Why the browser cannot be used here, and what to install; undefined if it can. Nothing is started. */
export function browserProblem(settings: BrowserSettings): string | undefined {
  if (findChromium(settings)) return undefined;
  if (settings.executable) return `browser.executable in plenum.yaml is not a program: ${settings.executable}`;
  return 'The browser tool needs Chromium. The operator can install it (apt-get install chromium), or set browser.executable in plenum.yaml';
}

/** What Chromium needs of the environment, which is none of the service's secrets. */
export function harmlessVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(INHERITED_VARIABLES.map((name) => [name, process.env[name]]));
}

export async function launchChromium(settings: BrowserSettings, warn: (message: string) => void): Promise<Browser> {
  const executablePath = findChromium(settings);
  if (!executablePath) throw new Error(browserProblem(settings));
  const { chromium } = await import('playwright-core');
  // Each context has a proxy of its own. This one takes the calls that Chromium makes for itself.
  const deadEnd = await startProxy(() => Promise.reject(new Error('Only pages may connect')));

  const launch = (chromiumSandbox: boolean): Promise<Browser> =>
    chromium.launch({
      executablePath,
      chromiumSandbox,
      args: [...NO_DIRECT_TRAFFIC, NO_AUTOFILL_SERVER],
      proxy: { server: deadEnd.url, bypass: BYPASS_NOTHING },
      env: harmlessVariables(),
      timeout: 60_000,
      // The service has its own way of shutting down.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });

  async function launchSandboxedIfPossible(): Promise<Browser> {
    const isRoot = process.getuid?.() === 0;
    const sandboxed = isRoot ? undefined : await launch(true).catch(() => undefined);
    if (sandboxed) return sandboxed;
    const browser = await launch(false);
    const why = isRoot ? 'does not work for root' : 'could not start here';
    warn(
      `Chromium runs without its own sandbox, which ${why}. Set browser.sandbox in plenum.yaml to require it or to do without`,
    );
    return browser;
  }

  try {
    const browser = await (settings.sandbox === undefined ? launchSandboxedIfPossible() : launch(settings.sandbox));
    return browser.on('disconnected', deadEnd.close);
  } catch (error) {
    deadEnd.close();
    warn(`Chromium could not start: ${causeOf(error)}`);
    throw new Error(
      "Chromium could not start. The operator can find the cause in the service's log, and check browser.executable and browser.sandbox in plenum.yaml",
    );
  }
}

function findChromium({ executable }: BrowserSettings): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const onPath = PROGRAMS.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return (executable ? [executable] : [...onPath, ...MAC_APPS]).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
