// What the service and the browser's process say to each other.
import type { BrowserSettings } from '../../schema/settings/browser.ts';
import type { ToolOutput } from '../tool.ts';

export const ACTIONS = ['open', 'read', 'click', 'type', 'scroll', 'back'] as const;
export const NO_PAGE = 'No page is open (an idle or cancelled one is closed). Use the action "open" first';

export interface Step {
  action: (typeof ACTIONS)[number];
  url?: string;
  ref?: string;
  text?: string;
  submit?: boolean;
  direction?: 'down' | 'up';
  part?: number;
}

export interface Setup {
  settings: BrowserSettings;
  allowHosts: string[];
}

export interface Call {
  sessionId: string;
  step: Step | 'forget';
}

export type Order = { id: number; call: Call } | { cancel: number };

/** Each call gets one answer, even if it was cancelled. */
export type Report =
  { id: number; output: ToolOutput } | { id: number; error: string } | { warning: string } | { noWindows: true };
