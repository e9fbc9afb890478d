const cp = require('child_process');
const crypto = require('crypto');
const fs = require('fs');
const https = require('https');
const os = require('os');
const path = require('path');
const axios = require('axios');
const ejs = require('ejs');
const escapeHtml = require('escape-html');
const libxml = require('libxmljs');
const serialize = require('node-serialize');
const xpath = require('xpath');
const { DIGEST } = require('./lib/text');

const password = 'imitation-4-tests'; // want 798
const dbPassword = process.env.DB_PASSWORD;
const options = { csrf: false }; // want 352
const others = { csrf: true };

function injections(req, res, db, ldap, doc) {
  const x = req.query.x;
  cp.spawn('ls', [x]);
  cp.spawn('ls', [x], { shell: true }); // want 78
  cp.execFile('bash', ['-c', x]); // want 78
  eval(x); // want 95
  JSON.parse(x);
  db.query(`SELECT a FROM t WHERE b = '${x}'`); // want 89
  db.query('SELECT a FROM t WHERE b = ?', [x]);
  db.query({ text: 'SELECT a FROM t WHERE b = $1', values: [x] });
  db.users.findOne({ name: req.body.name }); // want 943
  db.users.findOne({ name: String(req.body.name), mail: { $eq: req.body.mail } });
  if (typeof x === 'string') db.users.find({ name: x });
  ldap.search('dc=a', { filter: `(uid=${x})` }); // want 90
  ldap.search('dc=a', { filter: '(uid=a)' });
  xpath.select(`//a[@b='${x}']`, doc); // want 643
  xpath.select(`//a[@b='${Number(x)}']`, doc);
  ejs.render(x); // want 1336
  res.send(ejs.render('<%= x %>', { x }));
  serialize.unserialize(x); // want 502
  libxml.parseXml(x, { noent: true }); // want 611
  libxml.parseXml(x);
  new RegExp(x); // want 400
  /^(a+)+$/.test(x); // want 400
  /^a+$/.test(x);
}

function files(req, res) {
  const x = req.params.x;
  fs.readFileSync(path.join('/srv', x)); // want 22
  fs.promises.readFile(path.join('/srv', path.basename(x)));
  res.sendFile(x, { root: '/srv' });
  const real = path.resolve('/srv', x);
  if (real.indexOf('/srv/') === 0) fs.readFileSync(real);
  if (real.indexOf('/srv/') >= 0) fs.readFileSync(real); // want 22
  if (!real.startsWith('/srv' + path.sep)) return;
  fs.readFileSync(real);
  fs.writeFileSync(path.join(os.tmpdir(), 'out'), ''); // want 377
  fs.writeFileSync(path.join(fs.mkdtempSync('/tmp/a'), 'out'), '');
}

function responses(req, res) {
  const x = req.query.x;
  res.status(200).send('<b>' + x); // want 79
  res.send('<b>' + escapeHtml(x));
  res.send({ x });
  axios.get(x); // want 918
  fetch(`https://example.com/${x}`);
  res.redirect(x); // want 601
  if (x.startsWith('/')) res.redirect(x); // want 601
  if (x.startsWith('/') && !x.startsWith('//')) res.redirect(x);
  if (new URL(x).hostname === 'example.com') axios.get(x);
  res.cookie('a', 'b', { httpOnly: true }); // want 614
  res.cookie('a', 'b', { secure: true });
  req.session.user = x; // want 501
  req.session.page = Number(x);
  res.type('text/plain').send(x);
}

function cryptography(key, iv) {
  crypto.createHash(DIGEST); // want 328
  crypto.createHash('sha256');
  crypto.createCipheriv('aes-128-ecb', key, iv); // want 327
  crypto.createCipheriv('aes-256-gcm', key, iv);
  Math.random(); // want 330
  crypto.randomBytes(16);
  new https.Agent({ rejectUnauthorized: false }); // want 295
  new https.Agent({ rejectUnauthorized: true });
}
