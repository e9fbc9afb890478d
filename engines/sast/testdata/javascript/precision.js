const { exec: sh } = require('child_process');
const { isWord } = require('./lib/text');
const ALLOWED = ['ls', 'df'];
const COMMANDS = { list: 'ls' };

const choose = (value, keep) => (keep ? value : 'ls');

exports.folding = (req, res) => {
  let x = req.query.x, y = x;
  const n = 12;
  y = 'ls';
  sh(y);
  sh(5 * 9 - n > 30 ? 'ls' : x);
  sh(5 * 9 - n > 40 ? 'ls' : x); // want 78
  switch ('xyz'.charAt(1)) {
    case 'x': y = x; break;
    case 'y': y = 'ls'; break;
    default: y = x;
  }
  sh(y);
  switch ('xyz'[0]) {
    case 'x':
    case 'w': y = x; break;
    default: y = 'ls';
  }
  sh(y); // want 78
  sh(choose(x, false));
  sh(choose(x, true)); // want 78
};

exports.containers = (req, res) => {
  const x = req.query.x;
  const o = { a: 'ls', b: x }, alias = o;
  sh(o.a);
  alias.a = x;
  sh(o['a']); // want 78
  const m = new Map();
  m.set('a', 'ls').set('b', x);
  sh(m.get('a'));
  sh(m.get('b')); // want 78
  const items = ['a'];
  items.push(x, 'c');
  items.shift();
  sh(items[0]); // want 78
  sh(items[1]);
  items.unshift('d');
  items.splice(1, 1);
  sh(items[1]);
  sh(`ls ${x}`); // want 78
  sh(['ls', x].join(' ')); // want 78
  sh(Buffer.from(x, 'base64').toString().slice(1)); // want 78
  sh('ls ' + parseInt(x, 10));
  sh('ls ' + x.replace(/[^a-z]/g, ''));
  sh('ls ' + x.replace(/[^a-z]/, '')); // want 78
};

exports.guards = (req, res) => {
  const { a, b, c, d, e } = req.query;
  if (!ALLOWED.includes(a) || ALLOWED.indexOf(b) === -1) return;
  sh(a + b);
  sh(c); // want 78
  if (c && !isWord(c)) throw new Error('bad');
  sh(c);
  if (/[a-z]+/.test(d)) sh(d); // want 78
  if (ALLOWED.some((name) => name === d) || !isNaN(d)) sh(d);
  if (COMMANDS[e]) sh(COMMANDS[e] + e);
};
