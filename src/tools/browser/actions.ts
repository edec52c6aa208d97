import { stripVTControlCharacters } from 'node:util';
import type { Locator, Page } from 'playwright-core';
import { causeOf } from '../failure.ts';
import { webAddress } from '../outbound.ts';
import type { ToolOutput } from '../tool.ts';
import { NO_PAGE, type Step } from './messages.ts';
import { outline } from './outline.ts';
import { frontTab, type Window } from './window.ts';

/** An element that is on the page is ready at once or not at all, so the model hears of it early. */
const ELEMENT_TIMEOUT_MS = 5000;
const MAX_FAILURES_SHOWN = 3;

/** Takes the step, and describes the page as it is afterwards. */
export async function perform(window: Window, step: Step): Promise<ToolOutput> {
  const page = frontTab(window) ?? (step.action === 'open' ? await window.context.newPage() : undefined);
  if (!page) throw new Error(NO_PAGE);
  window.notes.clear();
  window.proxy.failures.clear();
  const addressBefore = page.url();
  try {
    await act(window, page, step);
    if (step.action !== 'read') await window.settle();
    const shown = frontTab(window);
    if (!shown) throw new Error(NO_PAGE);
    await shown.waitForLoadState('domcontentloaded');
    if (shown.url().startsWith('chrome-error:'))
      throw new Error('The page could not be loaded. Go back, or open another');
    if (step.action === 'open' || shown.url() !== addressBefore) window.part = 0;
    return { text: await describe(window, shown) };
  } catch (error) {
    // Chromium shows its error page a moment after a failed load, and would interrupt the next one to do so.
    await window.settle();
    return { text: [briefCause(error), ...remarks(window)].join('\n'), isError: true };
  }
}

async function act(window: Window, page: Page, step: Step): Promise<void> {
  switch (step.action) {
    case 'open': {
      const response = await page.goto(webAddress(needed(step, 'url')).href, { waitUntil: 'domcontentloaded' });
      if (response && !response.ok()) window.notes.add(`The site answered HTTP ${response.status()}.`);
      return;
    }
    case 'read':
      window.part = step.part === undefined ? window.part : step.part - 1;
      return;
    case 'click':
      return click(await element(page, step));
    case 'type':
      return type(await element(page, step), needed(step, 'text'), step.submit);
    case 'scroll':
      return scroll(window, page, step.direction === 'up' ? -1 : 1);
    case 'back':
      return back(window, page);
  }
}

function needed(step: Step, field: 'url' | 'ref' | 'text'): string {
  const value = step[field];
  if (value === undefined) throw new Error(`The action "${step.action}" needs "${field}"`);
  return value;
}

async function element(page: Page, step: Step): Promise<Locator> {
  const ref = needed(step, 'ref');
  const found = page.locator(`aria-ref=${ref}`);
  // The pattern keeps a ref from being read as a selector.
  if (/^(?:f\d+)?e\d+$/.test(ref) && (await found.count().catch(() => 0)) === 1) return found;
  throw new Error(`No element has the ref "${ref}". Use "read" to see the page's current refs, such as e12`);
}

/** Only the trial has a limit, as the click itself waits for the page that it leads to. */
async function click(target: Locator): Promise<void> {
  await target.click({ trial: true, timeout: ELEMENT_TIMEOUT_MS }).catch(() => {
    throw new Error('That element cannot be clicked: it is hidden, disabled or covered by another');
  });
  await target.click();
}

async function type(target: Locator, text: string, submit = false): Promise<void> {
  const options = { timeout: ELEMENT_TIMEOUT_MS };
  const isDropDown = await target.evaluate((node) => node.tagName === 'SELECT');
  if (isDropDown) {
    await target.selectOption(text, options).catch(() => {
      throw new Error(`"${text}" cannot be chosen in that list`);
    });
  } else await target.fill(text, options);
  if (submit) await target.press('Enter');
}

/** The outline covers the whole page, but the page is moved too, as some load more only when they are scrolled. */
async function scroll(window: Window, page: Page, by: number): Promise<void> {
  const { length } = await outline(page);
  window.part = Math.max(0, window.part + by);
  const share = by > 0 ? (window.part + 1) / length : window.part / length;
  await page.evaluate(`scrollTo({ top: document.documentElement.scrollHeight * ${share}, behavior: 'instant' })`);
}

async function back(window: Window, page: Page): Promise<void> {
  const addressBefore = page.url();
  const response = await page.goBack({ waitUntil: 'domcontentloaded' });
  const moved = response !== null || page.url() !== addressBefore;
  if (moved && page.url() !== 'about:blank') return;
  if (window.context.pages().length > 1) return page.close();
  if (moved) await page.goForward({ waitUntil: 'domcontentloaded' });
  throw new Error('There is no earlier page');
}

async function describe(window: Window, page: Page): Promise<string> {
  const parts = await outline(page);
  window.part = Math.min(window.part, parts.length - 1);
  const more = window.part < parts.length - 1 ? ' Scroll down for more.' : '';
  const position = parts.length > 1 ? [`Part ${window.part + 1} of ${parts.length}.${more}`] : [];
  const heading = [
    `Title: ${(await page.title()).slice(0, 300)}`,
    `URL: ${page.url()}`,
    ...position,
    ...remarks(window),
  ];
  return `${heading.join('\n')}\n\n${parts[window.part] || 'The page shows nothing.'}`;
}

function remarks({ notes, proxy }: Window): string[] {
  const failures = [...proxy.failures].slice(0, MAX_FAILURES_SHOWN);
  return [...notes, ...failures.map(([host, cause]) => `A connection to ${host} failed: ${cause}`)];
}

/** Playwright's messages start with its method's name and end with a log. */
function briefCause(error: unknown): string {
  const [firstLine = ''] = stripVTControlCharacters(causeOf(error)).split('\n');
  return firstLine.replace(/^\w+\.\w+: (?:Error: )?/, '');
}
