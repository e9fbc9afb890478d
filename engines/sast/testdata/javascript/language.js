import { exec as sh } from 'node:child_process';
import * as cp from 'child_process';
import express from 'express';
import { Job, QuietJob, echo } from './lib';
const text = require('./lib/text.js');

const app = express();
let lastSeen;
const settings = { shell: 'sh', user: '' };

app.get('/imports', (a, b) => {
  const x = a.query.x;
  cp.execSync(text.shout(x)); // want 78
  sh(text.fixed(x));
  sh(echo(x)); // want 78
  text.run(x);
});

function Old(value) { this.value = value; }
Old.prototype.get = function () { return this.value; };
Old.prototype.other = function () { return 'ls'; };

function classes(req, res) {
  const x = req.body.x;
  sh(new Job(x).text()); // want 78
  sh(new Job(x).title);
  sh(new QuietJob(x).text());
  sh(new QuietJob(x).name()); // want 78
  sh(Job.of(x).text()); // want 78
  sh(new Old(x).get()); // want 78
  sh(new Old(x).other());
  class Local { keep() { return x; } drop() { return 'ls'; } }
  sh(new Local().keep()); // want 78
  sh(new Local().drop());
}

async function callbacks(req, res) {
  const x = req.params.x, safe = 'ls';
  setTimeout(() => {
    sh(x); // want 78
    sh(safe);
  }, 1);
  x.split(',').forEach((part) => sh(part)); // want 78
  sh(x.split(',').map(Number).join(' '));
  sh(await new Promise((resolve) => resolve(x))); // want 78
  sh(await new Promise((resolve) => resolve(safe)));
  Promise.resolve(x).then((v) => v.trim()).then((v) => sh(v)); // want 78
  Promise.resolve(x).then(() => safe).then((v) => sh(v));
  let body = '';
  req.on('data', (chunk) => { body += chunk; });
  req.on('end', () => sh(body)); // want 78
}

const logged = (f) => (...args) => f(...args);
const second = logged((a, b = 'ls', ...rest) => b);

function parameters(req, res) {
  const { x, y: renamed, ...others } = req.query;
  sh(second(x));
  sh(second('a', renamed)); // want 78
  sh(others.z); // want 78
  const [a, , c] = [x, x, 'ls'];
  sh(a); // want 78
  sh(c);
  const copy = { ...{ p: x, q: 'ls' } };
  sh(copy.p); // want 78
  sh(copy.q);
}

function remember(req, res) { lastSeen = req.get('X-Id'); settings.user = req.cookies.user; }

function recall() {
  sh(lastSeen); // want 78
  sh(settings.user); // want 78
  sh(settings.shell);
}

const repeat = (s, n) => (n <= 0 ? s : repeat(s + 'x', n - 1));
const forget = (s, n) => (n <= 0 ? 'ls' : forget(s, n - 1));

function control(req, res, n) {
  const x = req.query.x;
  sh(repeat(x, n)); // want 78
  sh(forget(x, n));
  try { throw new Error(x); } catch (e) { sh(e.message); } // want 78
}

function cleanThrow(req, res) {
  try { throw new Error('ls'); } catch (e) { sh(e.message); }
}
