// Loaded into the browser's process. Whatever Chromium may try for itself, a test stays on this machine.
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

const { connect } = net;
net.connect = (options, ...rest) => {
  if (options.host && !['127.0.0.1', 'localhost', '::1'].includes(options.host)) throw new Error('not loopback');
  return connect(options, ...rest);
};
syncBuiltinESMExports();
