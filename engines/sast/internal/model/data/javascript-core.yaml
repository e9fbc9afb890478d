# JavaScript and TypeScript: the language, Node's modules and the browser.
language: javascript
types:
  "{fs/promises,fs.promises,fs-extra,graceful-fs}": fs
  "{path.posix,path/posix}": path
  https: http
  events.EventEmitter: events
  "builtin.{window,globalThis,self,global}": builtin
  builtin.document.location: builtin.location
  url.URL: builtin.URL
  "builtin.{exec,execSync}": child_process.exec
  builtin.cp: child_process
  "{lodash,underscore,builtin._}": lodash.all
apis:
# Containers.
- {match: "*.{push,add}", does: append}
- {match: "*.unshift", does: prepend}
- {match: "*.pop", does: pop}
- {match: "*.shift", does: shift}
- {match: "*.{get,at,charAt,getAll}", does: get, args: this 0, when: -1 not function}
- {match: "*.set", does: put, when: 1 not absent}
- {match: "*.delete", does: remove, when: 1 is absent}
- {match: "*.clear", does: clear}
- {match: "*.{sort,splice,fill}", does: shuffle}
- {match: "*.reverse", does: reverse}
- {match: "*.next", does: next, when: this is list}
- {match: "*.splice", does: remove, when: [1 ~ ^1$, 2 is absent]}
- {match: "*.splice", does: insert, args: this 0 2, when: [1 ~ ^0$, 2 not absent, 3 is absent]}
- {match: "*.keys", does: keys}
- {match: "*.values", does: values}
- {match: "*.entries", does: entries}
- {match: "*.{length,size}", read: true, does: length}
- {match: "*.{map,flatMap,forEach}", does: transform}
- {match: "*.then", does: then}
- {match: "*.finally", does: same}
- {match: "*.catch", does: recover}
- {match: "*.bind", does: bind}
- {match: "events.{on,once,addListener}", does: put}
- {match: "events.emit", does: emit}
- {match: "builtin.Reflect.get", does: attribute}
- {match: "builtin.Reflect.set", does: put, args: 0 1 2}
- {match: "builtin.{setTimeout,setInterval}", does: call, args: 0 2+, when: 0 is function}
- {match: "*.call", does: call}
- {match: "*.apply", does: apply}
- {match: "builtin.{Map,WeakMap} builtin.Object.fromEntries events", does: map}
- {match: "builtin.Set builtin.Array.from builtin.Object.create builtin.structuredClone", does: copy, when: 1 is absent}
- {match: "builtin.Array builtin.Array.of", does: list}
- {match: "builtin.Object.keys", does: keys, args: "0"}
- {match: "builtin.Object.values", does: values, args: "0"}
- {match: "builtin.Object.entries", does: entries, args: "0"}
- {match: "builtin.Object.assign", does: extend, args: 0 1+}
- {match: "builtin.Object.{freeze,seal} builtin.Promise.{resolve,reject,all} util.promisify", does: same, args: "0"}
- {match: "builtin.Object.hasOwn", does: contains, args: 0 1}
- {match: "builtin.Promise", does: promise}
- {match: "builtin.{Error,TypeError,RangeError}", does: error}
- {match: "process.exit", does: exit}
- {match: "lodash.all.{get,pick,clone,cloneDeep}", from: "0"}

# Text.
- {match: "builtin.String", does: text, args: "0"}
- {match: "*.toString", does: text, when: 0 is absent}
- {match: "*.concat", does: concat, when: this not list}
- {match: "*.concat", does: appended, args: this *, when: this is list}
- {match: "*.join", does: join}
- {match: "*.{slice,substring}", does: slice}
- {match: "*.toUpperCase", does: upper}
- {match: "*.toLowerCase", does: lower}
- {match: "*.trim", does: trim}
- {match: "*.split", does: split}
- {match: "*.replace", does: replace-first}
- {match: "*.replaceAll", does: replace}
- {match: "*.{includes,has,hasOwnProperty}", does: contains}
- {match: "*.indexOf", does: index}
- {match: "*.startsWith", does: starts}
- {match: "*.endsWith", does: ends}
- {match: "util.format", does: format}
- {match: "*.every", does: all}
- {match: "*.some", does: any}
- {match: "builtin.isNaN", does: not-a-number}
- {match: "builtin.typeof", does: typeof}
- {match: "builtin.{Number,parseInt,parseFloat,BigInt}", does: number, cleans: all}
- {match: "builtin.{Boolean,Date} builtin.Number.{parseInt,parseFloat} builtin.Math.{abs,floor,ceil,round,min,max,trunc} *.{charCodeAt,toFixed,digest}", cleans: all}
- {match: "builtin.Number.{isInteger,isSafeInteger,isFinite} net.{isIP,isIPv4} validator.{isAlphanumeric,isAlpha,isNumeric,isInt,isUUID,isIn,isMongoId,isIP,isHexadecimal} uuid.validate", checks: all}
- {match: "builtin.JSON.parse querystring.parse qs.parse", cleans: structured, restores: all}
- {match: "builtin.JSON.stringify", restores: structured}
- {match: "builtin.{encodeURIComponent,escape} querystring.{escape,stringify}", cleans: xss open-redirect path-traversal}
- {match: "builtin.encodeURI", cleans: xss}
- {match: "builtin.{decodeURIComponent,decodeURI,unescape,atob} querystring.unescape he.decode lodash.all.unescape", restores: all}
- {match: "escape-html sanitize-html xss xss.filterXSS {dompurify,isomorphic-dompurify,builtin.DOMPurify}.sanitize he.{encode,escape} validator.escape lodash.all.escape html-entities.encode handlebars.escapeExpression", cleans: xss}
- {match: "builtin.URL url.parse", whole: true, from: "0", returns: builtin.URL}
- {match: "builtin.URL.{hostname,host,origin}", read: true, does: host}
- {match: "builtin.URL.href", read: true, whole: true}
- {match: "builtin.URL.searchParams.{set,append}", from: none}

# Regular expressions.
- {match: "builtin.RegExp", sink: regex-injection}
- {match: "builtin.RegExp", sink: redos, args: none, when: 0 is backtracking}
- {match: "builtin.RegExp", does: compile, args: 0 1}
- {match: "builtin.RegExp.{test,exec} *.test", does: search, args: this 0}
- {match: "*.match", does: search, args: 0 this}
- {match: "escape-string-regexp lodash.all.escapeRegExp builtin.RegExp.escape *.{escapeRegExp,escapeRegex}{,()}", cleans: regex-injection}

# Input from the program's own user.
- {match: "process.{argv,stdin}", source: user}
- {match: "process.argv.[]", when: "0 ~ ^[01]$", from: none}
- {match: "process.env", source: environment}

# Commands and code.
- {match: "child_process.{exec,execSync} shelljs.exec execa.{command,commandSync,execaCommand}", sink: command-injection}
- {match: "child_process.{spawn,spawnSync,execFile,execFileSync,fork} execa execa.{execa,sync} cross-spawn", sink: command-injection, form: argv, args: 0 1, when: 1 not map}
- {match: "child_process.{spawn,spawnSync,execFile,execFileSync,fork} execa execa.{execa,sync} cross-spawn", sink: command-injection, form: argv}
- {match: "child_process.{spawn,spawnSync,execFile,execFileSync} execa execa.{execa,sync}", sink: command-injection, args: 0 1, when: -1.shell ~ true|sh}
- {match: "shell-quote.quote shell-escape shescape.{quote,escape}", cleans: command-injection}
- {match: "builtin.eval vm.{runInContext,runInNewContext,runInThisContext,compileFunction,Script}", sink: code-injection}
- {match: "builtin.Function", sink: code-injection, args: "*"}
- {match: "builtin.{setTimeout,setInterval}", sink: code-injection, form: body, when: '0 ~ .', from: "*"}
- {match: "builtin.{require,import}", sink: path-traversal}
- {match: "node-serialize.unserialize serialize-to-js.deserialize funcster.deepDeserialize cryo.parse", sink: unsafe-deserialization}
- {match: "js-yaml.{load,loadAll}", sink: unsafe-deserialization, when: 1.schema ~ full}

# Files.
- match: >-
    fs.{readFile,writeFile,appendFile,open,unlink,rm,rmdir,mkdir,readdir,opendir,stat,lstat,access,exists,chmod,chown,truncate,
    readlink,remove,outputFile,readJson,writeJson}{,Sync} fs.{createReadStream,createWriteStream}
  sink: path-traversal
- {match: "fs.{rename,copyFile,cp,copy,move,link,symlink}{,Sync}", sink: path-traversal, args: 0 1}
- {match: "fs.{writeFile,appendFile}{,Sync} fs.createWriteStream", sink: insecure-temp-file, args: none, when: ['0 ~ ^/(var/)?tmp/[^\x00]+$', -1.flag|-1.flags !~ x]}
- {match: "tmp.{tmpName,tmpNameSync}", sink: insecure-temp-file, args: none}
- {match: "os.tmpdir", does: temp-dir}
- {match: "path.{join,resolve,normalize,relative} fs.{realpath,realpathSync}", whole: true, cleans: normalised}
- {match: "path.join", does: path, when: 0 ~ ^/tmp}
- {match: "path.{basename,extname} sanitize-filename", cleans: path-traversal}

# Requests that go out, and those that come in.
- {match: "builtin.fetch node-fetch node-fetch.default undici.{fetch,request} builtin.WebSocket", sink: ssrf}
- {match: "http.{get,request} net.{connect,createConnection}", sink: ssrf, args: 0.host 0.hostname}
- {match: "http.{get,request}", sink: ssrf, form: body}
- {match: "http.createServer", callback: http.IncomingMessage http.ServerResponse}
- {match: "http.IncomingMessage.{url,headers,rawHeaders,read}", source: remote}
- {match: "http.IncomingMessage.{on,once}", when: 0 ~ ^data$, callback: http.chunk}
- {match: "http.chunk", source: remote}
- {match: "http.ServerResponse.{write,end}", sink: xss, form: body, when: this.plain not on}
- {match: "http.ServerResponse.{setHeader,set,header}", when: [0 ~ ^content-type$, 1 ~ plain|json|octet|csv], sets: {plain: "true"}}
- {match: "http.ServerResponse.{writeHead,set}", when: -1.content-type ~ plain|json|octet|csv, sets: {plain: "true"}}
- {match: "http.ServerResponse.{setHeader,set,header}", sink: open-redirect, args: "1", when: 0 ~ ^location$}
- {match: "http.ServerResponse.writeHead", sink: open-redirect, args: -1.location}
- {match: "http.ServerResponse.{setHeader,set,header}", sink: insecure-cookie, args: none, when: [0 ~ ^set-cookie$, 1 ~ =, 1 !~ secure]}
- {match: "http.ServerResponse.{setHeader,set,header,writeHead}", does: same}

# Cryptography.
- {match: "crypto.{createHash,hash} crypto.subtle.digest", sink: weak-hash, args: none, when: '0 ~ ^(rsa-)?(md[245]|sha-?1)$'}
- {match: "crypto-js.{MD5,SHA1} builtin.CryptoJS.{MD5,SHA1} md5 sha1", sink: weak-hash, args: none}
- {match: "crypto.{createCipheriv,createDecipheriv}", sink: weak-cipher, args: none, when: '0 ~ ^(des|rc[24]|bf|blowfish|cast)|ecb'}
- {match: "crypto.{createCipher,createDecipher} {crypto-js,builtin.CryptoJS}.{DES,TripleDES,RC4,Rabbit}.{encrypt,decrypt}", sink: weak-cipher, args: none}
- {match: "crypto-js.AES.encrypt", sink: weak-cipher, args: none, when: 2.mode ~ ECB}
- {match: "*.modulusLength=", sink: weak-cipher, args: none, when: 0 ~ ^(512|768|1024)$}
- {match: "*.{minVersion,secureProtocol}=", sink: weak-cipher, args: none, when: '0 ~ ^(SSLv[23]|TLSv1([._]1)?)(_method)?$'}
- {match: "builtin.Math.random crypto.pseudoRandomBytes lodash.all.random", sink: weak-random, args: none}
- {match: "*.{rejectUnauthorized,strictSSL,NODE_TLS_REJECT_UNAUTHORIZED}=", sink: tls-verification, args: none, when: 0 ~ ^(false|0)$}
- {match: "jsonwebtoken.{sign,verify} builtin.jwt.{sign,verify} crypto.{createHmac,createCipheriv}", sink: hardcoded-secret, args: none, when: 1 is literal}

# The browser.
- {match: "builtin.location.{hash,search,href,pathname} builtin.document.{URL,documentURI,referrer,baseURI} builtin.window.name", source: remote}
- {match: "builtin.location", source: remote}
- {match: "builtin.location.{origin,host,hostname,protocol,port}", read: true, from: none}
- {match: "*.{innerHTML,outerHTML,srcdoc,dangerouslySetInnerHTML}= builtin.document.{write,writeln} *.{createContextualFragment,bypassSecurityTrustHtml}", sink: xss}
- {match: "*.insertAdjacentHTML", sink: xss, args: "1"}
- {match: "builtin.{$,jQuery} jquery", returns: jquery.selection, from: none}
- {match: "jquery.selection.{html,append,prepend,after,before,replaceWith}", sink: xss}
- {match: "builtin.location.{href=,assign,replace} builtin.{location=,open} builtin.document.location=", sink: open-redirect}
- {match: "builtin.document.evaluate", sink: xpath-injection}
