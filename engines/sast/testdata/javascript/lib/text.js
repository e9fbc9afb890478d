const { exec } = require('child_process');

function shout(text) { return text.toUpperCase(); }

module.exports = {
  shout,
  fixed: (text) => 'uptime',
  run(command) {
    exec(command); // want 78
  },
  isWord: (text) => /^\w+$/.test(text),
  DIGEST: 'md5',
};
