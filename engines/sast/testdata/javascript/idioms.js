const { execSync } = require('child_process');
const EventEmitter = require('events');

function sequences(untrusted) {
  const x = untrusted;
  let [a, b] = ['ls', x];
  [a, b] = [b, a];
  execSync(a); // want 78
  execSync(b);
  execSync([...['a'], x][0]);
  execSync(['a'].concat([x])[1]); // want 78
  execSync(['a', x].slice(0, 1));
  execSync([x, 'a'].reverse()[0]);
  execSync([x].reduce((all, one) => all + one, '')); // want 78
  execSync([x].filter((v) => v)); // want 78
  const set = new Set([x, 'a']);
  set.delete(x);
  execSync(set);
  const map = new Map([['a', x], ['b', 'ls']]);
  execSync(map.get('a')); // want 78
  execSync(map.get('b'));
  map.delete('a');
  execSync(JSON.stringify(map));
  for (const key in { a: x }) execSync(key);
  for (const [key, value] of Object.entries({ a: x })) execSync(value); // want 78
  execSync(typeof x);
  execSync(void x);
  execSync((x, 'a'));
  execSync(null ?? x); // want 78
  execSync('a' ?? x);
  execSync(x && 'a');
}

class Box {
  #content = 'ls';
  static shared = 'ls';
  get content() { return this.#content; }
  set content(value) { this.#content = value; }
  peek() { return this.#content; }
  arrow = () => this.#content;
}

function tag(parts, value) { return parts[0] + value; }

function* two(x) { yield 'a'; yield x; }

async function objects(untrusted) {
  const x = untrusted, box = new Box();
  execSync(box.content);
  box.content = x;
  execSync(box.peek()); // want 78
  execSync(box.arrow()); // want 78
  const o = { a: x, b: 'ls', get c() { return this.a; }, d() { return this.b; } };
  execSync(o?.c); // want 78
  execSync(o.d());
  execSync(o.d.call({ b: x })); // want 78
  execSync(o.d.bind({ b: x })()); // want 78
  execSync(o['d']());
  execSync(Object.assign({}, o).b);
  execSync(Object.create(o).b);
  execSync(Reflect.get(o, 'b'));
  const { a, ...rest } = { a: x, b: 'ls' };
  execSync(rest);
  delete o.a;
  execSync(o.a);
  execSync(tag`a${x}`); // want 78
  execSync((function () { return arguments[1]; })('a', x)); // want 78
  execSync((function () { return arguments[0]; })('a', x));
  const made = two(x);
  execSync(made.next().value);
  execSync(made.next().value); // want 78
  const [p, q] = await Promise.all([x, 'ls']);
  execSync(p); // want 78
  execSync(q);
  Promise.reject(x).catch((e) => execSync(e)); // want 78
  new Promise((resolve, reject) => reject(x)).catch((e) => execSync(e)); // want 78
  setTimeout((v) => execSync(v), 1, x); // want 78
  const events = new EventEmitter();
  events.on('a', (v) => execSync(v)); // want 78
  events.on('b', (v) => execSync(v));
  events.emit('a', x);
  Box.shared = x;
  execSync(Box.shared); // want 78
}

function control(untrusted) {
  let x = untrusted, y = 'ls';
  for (let i = 0; i < 0; i++) y = x;
  outer: for (;;) { for (;;) { break outer; } y = x; }
  do { continue; y = x; } while (false);
  { let y = x; }
  execSync(y);
  y = x;
  for (let i = 0; i < 2; i++) y = 'ls';
  execSync(y);
  let n = 0;
  execSync(['ls', x][n++]);
  execSync(['ls', x][n]); // want 78
  hoisted = x;
  var hoisted;
  execSync(hoisted); // want 78
  try { y = x; } finally { y = 'ls'; }
  execSync(y);
}

(function (untrusted) {
  execSync(untrusted); // want 78
})(process.title);
