# Python: built-in functions, the methods of built-in types, and the standard library.
language: python
types:
  builtins: builtin
  posixpath: os.path
  ntpath: os.path
  "{cPickle,_pickle,dill,cloudpickle}": pickle
  "{simplejson,ujson,orjson}": json
  regex: re
  "pathlib.{PurePath,PosixPath,PurePosixPath,WindowsPath}": pathlib.Path
  "builtin.Path": pathlib.Path
  "configparser.{RawConfigParser,SafeConfigParser}": configparser.ConfigParser
  "http.server.{SimpleHTTPRequestHandler,CGIHTTPRequestHandler}": http.server.BaseHTTPRequestHandler
  builtin.BaseHTTPRequestHandler: http.server.BaseHTTPRequestHandler
  "{random.Random,numpy.random}": random.generator
  random: random.generator
  "xml.etree.cElementTree": xml.etree.ElementTree
apis:
# Containers.
- {match: "*.{append,add,put,put_nowait}", does: append}
- {match: "*.{extend,update,writelines}", does: extend}
- {match: "*.appendleft", does: prepend}
- {match: "*.insert", does: insert}
- {match: "*.{get,getlist,getall,getone,get_nowait}", does: get}
- {match: "*.setdefault", does: put-new}
- {match: "*.pop", does: pop}
- {match: "*.popleft", does: shift}
- {match: "*.{remove,discard}", does: discard, args: this 0}
- {match: "*.clear", does: clear}
- {match: "*.{sort,rotate}", does: shuffle}
- {match: "*.reverse", does: reverse}
- {match: "builtin.range", does: range}
- {match: "builtin.zip", does: zip}
- {match: "asyncio.gather", does: list}
- {match: "functools.partial", does: bind, args: 0 1+}
- {match: "threading.{Thread,Timer} multiprocessing.Process", does: apply, args: target args}
- {match: "*.keys", does: keys}
- {match: "*.values", does: values}
- {match: "*.{items,lists,multi_items}", does: entries}
- {match: "*.copy", does: copy, args: this, when: this is list}
- {match: "*.copy", does: copy, args: this, when: this is map}
- {match: "builtin.{list,tuple,set,frozenset} collections.deque queue.{Queue,SimpleQueue}", does: copy}
- {match: "copy.{copy,deepcopy}", does: copy, when: 0 is list}
- {match: "copy.{copy,deepcopy}", does: copy, when: 0 is map}
- {match: "builtin.dict collections.OrderedDict types.SimpleNamespace", does: map}
- {match: "collections.defaultdict", does: map, args: 1+}
- {match: "builtin.next", does: shift, args: "0"}
- {match: "builtin.iter", does: copy, args: "0"}
- {match: "builtin.enumerate", does: entries, args: "0", when: 0 is list}
- {match: "builtin.map", does: transform, args: "1"}
- {match: "random.shuffle", does: shuffle, args: "0"}
- {match: "io.{StringIO,BytesIO}", does: builder}
- {match: "io.{StringIO,BytesIO}.write", does: append}
- {match: "io.{StringIO,BytesIO}.{getvalue,read}", does: text}
- {match: "configparser.ConfigParser", does: map, args: none}
- {match: "configparser.ConfigParser.set", does: section-put}
- {match: "configparser.ConfigParser.get", does: section-get}
- {match: "configparser.ConfigParser.{read,read_file,read_string,read_dict}", into: this}
- {match: "builtin.getattr", does: attribute}
- {match: "builtin.setattr", does: put, args: 0 1 2}
- {match: "asyncio.to_thread *.submit", does: call, args: 0 1+}
- {match: "*.run_in_executor", does: call, args: 1 2+}
- {match: "asyncio.{run,create_task,ensure_future,wait_for} typing.cast", does: same, args: "0"}
- {match: "typing.cast", does: same, args: "1"}
- {match: "sys.exit os._exit os.abort builtin.{exit,quit}", does: exit}

# Text.
- {match: "builtin.str", does: text, args: "0", cleans: nosql-injection}
- {match: "*.{encode,decode}", does: same, when: 0 not tainted}
- {match: "*.format", does: format, args: this *}
- {match: "*.join", does: join, args: 0 this}
- {match: "*.upper", does: upper}
- {match: "*.{lower,casefold}", does: lower}
- {match: "*.strip", does: trim}
- {match: "*.{lstrip,rstrip}", whole: true}
- {match: "*.split", does: split}
- {match: "*.replace", does: replace, when: 2 is absent}
- {match: "*.startswith", does: starts}
- {match: "*.endswith", does: ends}
- {match: "*.find", does: index, when: 0 not map}
- {match: "builtin.all", does: all, args: "0"}
- {match: "builtin.any", does: any, args: "0"}
- {match: "builtin.len", does: length, args: "0"}
- {match: "builtin.isinstance", does: instance}
- {match: "*.{isalnum,isalpha,isdigit,isnumeric,isdecimal,isidentifier}", checks: all, args: this}
- {match: "builtin.{int,float} decimal.Decimal", does: number, cleans: all, ensures: all}
- {match: "uuid.UUID ipaddress.{ip_address,IPv4Address,IPv6Address} datetime.{datetime,date}.{strptime,fromisoformat}", cleans: all, ensures: command-injection sql-injection xss path-traversal code-injection ldap-injection xpath-injection}
- {match: "builtin.{bool,hash,id,ord,abs,round,type,hasattr,callable,hex} *.{count,hexdigest,hex} binascii.hexlify", cleans: all}
- {match: "json.{loads,load} ast.literal_eval yaml.safe_load", cleans: structured, restores: all}
- {match: "html.escape cgi.escape xml.sax.saxutils.{escape,quoteattr}", cleans: xss}
- {match: "html.unescape xml.sax.saxutils.unescape", restores: xss, whole: true}
- {match: "urllib.parse.quote", cleans: xss}
- {match: "urllib.parse.{quote_plus,urlencode}", cleans: xss path-traversal open-redirect}
- {match: "urllib.parse.{unquote,unquote_plus,unquote_to_bytes} base64.{b64decode,urlsafe_b64decode}", restores: all}
- {match: "urllib.parse.{urlparse,urlsplit}", whole: true, returns: urllib.parse.ParseResult}
- {match: "urllib.parse.ParseResult.{netloc,hostname}", read: true, does: host}
- {match: "urllib.parse.ParseResult.geturl urllib.parse.{urlunparse,urljoin}", whole: true}
- {match: "shlex.{quote,join} pipes.quote", cleans: command-injection}

# Input from the program's own user.
- {match: "sys.{argv,stdin} builtin.{input,raw_input} fileinput.input", source: user}
- {match: "sys.argv.[]", when: 0 ~ ^0$, from: none}
- {match: "argparse.ArgumentParser.{parse_args,parse_known_args}", source: user}
- {match: "os.{environ,getenv}", source: environment}

# Commands and code.
- {match: "os.{system,popen} subprocess.{getoutput,getstatusoutput} commands.{getoutput,getstatusoutput} asyncio.create_subprocess_shell", sink: command-injection, args: 0|cmd|command}
- {match: "subprocess.{run,call,check_call,check_output,Popen}", sink: command-injection, args: 0|args, when: shell not off}
- {match: "subprocess.{run,call,check_call,check_output,Popen} pty.spawn", sink: command-injection, args: 0|args, form: argv}
- {match: "subprocess.{run,call,check_call,check_output,Popen}", sink: command-injection, args: executable}
- {match: "asyncio.create_subprocess_exec", sink: command-injection, args: "*", form: argv}
- {match: "os.{execl,execle,execlp,execlpe,execv,execve,execvp,execvpe,posix_spawn,posix_spawnp,startfile}", sink: command-injection}
- {match: "os.{execl,execlp,execv,execve,execvp,execvpe,posix_spawn,posix_spawnp}", sink: command-injection, args: 1+, form: argv}
- {match: "os.spawn{l,le,lp,lpe,v,ve,vp,vpe}", sink: command-injection, args: "1"}
- {match: "*.exec_command pexpect.{run,spawn}", sink: command-injection}
- {match: "builtin.{eval,exec,execfile} code.{InteractiveInterpreter,InteractiveConsole}.{runsource,runcode,push} pandas.eval", sink: code-injection}
- {match: "builtin.compile", from: 0|source}
- {match: "pickle.{loads,load,Unpickler} marshal.{loads,load} jsonpickle.decode joblib.load pandas.read_pickle", sink: unsafe-deserialization}
- {match: "yaml.{load,load_all}", sink: unsafe-deserialization, args: 0|stream, when: 1|Loader !~ safe|baseloader}
- {match: "yaml.{load,load_all}", sink: unsafe-deserialization, args: 0|stream, when: 1|Loader ~ unsafe}
- {match: "yaml.{unsafe_load,unsafe_load_all,full_load,full_load_all}", sink: unsafe-deserialization}
- {match: "numpy.load", sink: unsafe-deserialization, when: allow_pickle is on}
- {match: "torch.load", sink: unsafe-deserialization, when: weights_only not on}

# Files.
- match: >-
    builtin.open io.{open,FileIO} codecs.open {gzip,bz2,lzma,tarfile,shelve,aiofiles}.open zipfile.ZipFile glob.{glob,iglob}
    os.{open,remove,unlink,rmdir,removedirs,mkdir,makedirs,listdir,scandir,walk,chmod,chown,stat,readlink,truncate}
    os.path.{exists,isfile,isdir,getsize} shutil.rmtree
  sink: path-traversal
  args: 0|file|path|filename|name
- {match: "os.{rename,renames,replace,link,symlink} shutil.{copy,copy2,copyfile,copytree,move,unpack_archive}", sink: path-traversal, args: 0|src 1|dst}
- {match: "builtin.open io.open os.open", sink: insecure-temp-file, args: none, when: ['0 ~ ^/(var/)?tmp/[^\x00]+$', '1|mode ~ ^[wa]']}
- {match: "tempfile.mktemp os.{tempnam,tmpnam}", sink: insecure-temp-file, args: none}
- {match: "os.path.join", whole: true, restores: normalised}
- {match: "os.path.{realpath,abspath,normpath}", whole: true, cleans: normalised}
- {match: "os.path.{commonpath,commonprefix} os.fspath pathlib.Path", whole: true}
- {match: "os.path.basename", cleans: path-traversal}
- {match: "pathlib.Path.{name,stem,suffix}", read: true, cleans: path-traversal}
- {match: "pathlib.Path.{parent,parents}", read: true, whole: true, returns: pathlib.Path}
- {match: "pathlib.Path.resolve", whole: true, cleans: normalised, returns: pathlib.Path}
- {match: "pathlib.Path.{joinpath,absolute,expanduser,with_suffix,cwd,home}", whole: true, restores: normalised, returns: pathlib.Path}
- {match: "pathlib.Path.as_posix", whole: true}
- {match: "pathlib.Path.is_relative_to", does: starts}
- {match: "pathlib.Path.relative_to", does: within}
- match: pathlib.Path.{open,unlink,rmdir,mkdir,touch,chmod,iterdir,glob,rglob,exists,is_file,is_dir,stat,rename,replace} *.{read_text,read_bytes,write_text,write_bytes}
  sink: path-traversal
  args: this

# Regular expressions.
- {match: "re.{compile,match,fullmatch,search,findall,finditer,split,sub,subn}", sink: regex-injection, args: 0|pattern, from: 1+}
- {match: "re.{compile,match,fullmatch,search,findall,finditer,split,sub,subn}", sink: redos, args: none, when: 0|pattern is backtracking}
- {match: "re.compile", does: compile, returns: re.Pattern}
- {match: "re.search", does: search}
- {match: "re.match", does: match}
- {match: "re.fullmatch", does: fullmatch}
- {match: "re.sub", does: substitute, args: 2|string 0 1}
- {match: "re.Pattern.search", does: search, args: this 0}
- {match: "re.Pattern.match", does: match, args: this 0}
- {match: "re.Pattern.fullmatch", does: fullmatch, args: this 0}
- {match: "re.Pattern.sub", does: substitute, args: 1 this 0}
- {match: "re.escape", cleans: regex-injection}

# XML. The standard library reads external entities only when it is told to.
- {match: "xml.sax.make_parser", returns: xml.sax.XMLReader, has: {entities: "false"}}
- {match: "xml.sax.XMLReader.setFeature", when: 0 ~ external.(ges|general), sets: {entities: "1"}}
- {match: "xml.sax.XMLReader.{parse,feed}", sink: xxe, when: this.entities is on}
- {match: "xml.dom.{minidom,pulldom}.{parse,parseString}", sink: xxe, when: 1|parser.entities is on}
- {match: "xml.dom.{minidom,pulldom}.{parse,parseString}", sink: xxe, when: 1.entities is on}
- {match: "xml.etree.ElementTree.{parse,fromstring,XML} xml.etree.ElementTree.Element.getroot", returns: xml.etree.ElementTree.Element}
- {match: "xml.etree.ElementTree.Element.{find,findall,findtext,iterfind}", sink: xpath-injection}

# Requests that go out, and those that come in.
- {match: "urllib.request.{urlopen,urlretrieve} urllib2.urlopen urllib.urlopen", sink: ssrf, args: 0|url}
- {match: "urllib.request.Request urllib2.Request", from: 0|url, whole: true}
- {match: "http.client.{HTTPConnection,HTTPSConnection} socket.create_connection ftplib.FTP", sink: ssrf, args: 0|host}
- {match: "http.server.BaseHTTPRequestHandler.{path,headers,rfile,requestline} cgi.{FieldStorage,parse}", source: remote}
- {match: "http.server.BaseHTTPRequestHandler.wfile.write", sink: xss}
- {match: "http.server.BaseHTTPRequestHandler.send_header", sink: open-redirect, args: "1", when: 0 ~ ^location$}

# Cryptography.
- {match: "hashlib.{md5,sha1}", sink: weak-hash, args: none, when: usedforsecurity !~ false}
- {match: "hashlib.new", sink: weak-hash, args: none, when: ['0|name ~ ^(md[245]|sha-?1?)$', usedforsecurity !~ false]}
- {match: "{Crypto,Cryptodome}.Hash.{MD2,MD4,MD5,SHA,SHA1}.new cryptography.hazmat.primitives.hashes.{MD5,SHA1}", sink: weak-hash, args: none}
- match: >-
    {Crypto,Cryptodome}.Cipher.{DES,DES3,ARC2,ARC4,Blowfish,CAST,XOR}.new cryptography.hazmat.primitives.ciphers.modes.ECB
    cryptography.hazmat.{primitives,decrepit}.ciphers.algorithms.{TripleDES,ARC4,Blowfish,CAST5,IDEA,SEED}
  sink: weak-cipher
  args: none
- {match: "{Crypto,Cryptodome}.Cipher.AES.new", sink: weak-cipher, args: none, when: 1|mode ~ ECB}
- {match: "{Crypto,Cryptodome}.PublicKey.{RSA,DSA}.generate", sink: weak-cipher, args: none, when: '0|bits ~ ^(512|768|1024)$'}
- {match: "cryptography.hazmat.primitives.asymmetric.{rsa,dsa}.generate_private_key", sink: weak-cipher, args: none, when: 'key_size|1 ~ ^(512|768|1024)$'}
- {match: "ssl.{SSLContext,wrap_socket}", sink: weak-cipher, args: none, when: '* ~ ^PROTOCOL_(SSLv[23]|TLSv1|TLSv1_1)$'}
- {match: "ssl._create_unverified_context", sink: tls-verification, args: none}
- {match: "*._create_default_https_context=", sink: tls-verification, args: none, when: 0 ~ unverified}
- {match: "*.verify_mode=", sink: tls-verification, args: none, when: 0 ~ ^CERT_NONE$}
- {match: "*.check_hostname=", sink: tls-verification, args: none, when: 0 ~ ^false$}
- {match: "ssl.wrap_socket urllib3.{PoolManager,HTTPSConnectionPool}", sink: tls-verification, args: none, when: cert_reqs ~ NONE$}
- match: random.generator.{random,randint,randrange,choice,choices,sample,uniform,getrandbits,randbytes,normalvariate,gauss,triangular,rand}
  sink: weak-random
  args: none
  from: "*"
- {match: "{Crypto,Cryptodome}.Cipher.AES.new cryptography.fernet.Fernet hmac.new", sink: hardcoded-secret, args: none, when: 0|key is literal}
- {match: "jwt.{encode,decode}", sink: hardcoded-secret, args: none, when: 1|key is literal}
- {match: "{smtplib.SMTP,smtplib.SMTP_SSL,ftplib.FTP,imaplib.IMAP4_SSL}.login", sink: hardcoded-secret, args: none, when: 1 is literal}
