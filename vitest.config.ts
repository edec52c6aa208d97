import { defineConfig } from 'vitest/config';

// Child processes, such as the document parsers, inherit `execArgv` and so can run TypeScript too.
const shared = { testTimeout: 60_000, hookTimeout: 60_000, execArgv: ['--import', 'tsx'] };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'default', include: ['test/**/*.test.ts'], exclude: ['test/{system,postgres}/**'], ...shared } },
      // These need Chromium, bubblewrap and openssl on the machine.
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], ...shared } },
      // Several nodes, and the tests of the whole service once more, on PostgreSQL.
      {
        test: {
          name: 'postgres',
          include: ['test/{postgres,http,crashes,schedules}/**/*.test.ts'],
          exclude: ['**/*.sqlite.test.ts'],
          globalSetup: 'test/support/postgres-setup.ts',
          ...shared,
        },
      },
    ],
  },
});
